"""Helpers for the studies' figures: a shared style, a grid of panels, and seaborn plots."""
