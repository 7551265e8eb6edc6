"""The schema of `config.yaml`, a module for each of its sections."""
