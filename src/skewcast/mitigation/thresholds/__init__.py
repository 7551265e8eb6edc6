"""Thresholds on a model's scores that keep the groups' rates within a given ratio."""
