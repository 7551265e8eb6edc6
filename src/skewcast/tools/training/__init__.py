"""Preparation of the training table and the user's own model, for the tools that train models."""
