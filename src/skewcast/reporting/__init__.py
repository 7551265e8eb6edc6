"""Rendering of results as terminal text, HTML pages, tables and figures.

Every format escapes text that comes from users, so that a label is never read as markup or run as a
formula.
"""
