"""The coded tables that models train on: how one is defined, fetched and prepared."""
