"""Files that are written whole, results that are versioned, and what earlier releases stored."""
