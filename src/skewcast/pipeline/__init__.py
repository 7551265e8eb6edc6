"""What every study shares: the config, planning, jobs, pages and archives. It imports no study."""
