"""The audit of each period, and the changes from one period to the next."""
