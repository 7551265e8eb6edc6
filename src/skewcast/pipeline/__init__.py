"""What the Snakefile, its scripts and the launcher need besides the science."""
