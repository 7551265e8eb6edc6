"""Writing files safely, storing versioned results, and reading what earlier releases stored."""
