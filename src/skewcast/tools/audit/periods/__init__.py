"""An audit for each period, and what changed from one to the next."""
