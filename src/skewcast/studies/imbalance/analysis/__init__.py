"""The analysis, which turns stored counts into tables, figures and verdicts.

It never refits a classifier.
"""
