"""The search for a less discriminatory model with one threshold."""
