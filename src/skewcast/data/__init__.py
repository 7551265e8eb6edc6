"""Read users' files and the bundled datasets, and encode them for the tools and the studies."""
