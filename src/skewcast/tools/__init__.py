"""The tools that work on a user's table.

Each tool reads one table, computes a typed result, and returns a `Report` that describes it.
"""
