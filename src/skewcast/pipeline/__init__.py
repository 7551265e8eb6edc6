"""The code that all studies share: the config, planning, jobs, pages and archives.

This package imports a study only by its name at run time, so adding a study needs no edit here.
"""
