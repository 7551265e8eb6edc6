"""Thresholds that make any scorer's decisions meet a ratio of parity across groups."""
