"""Reading files, bundled datasets, and the coded form that the studies work on."""
