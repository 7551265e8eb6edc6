"""The summary of a bias audit, as New York City's Local Law 144 has it published."""
