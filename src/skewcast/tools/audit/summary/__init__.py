"""The summary of a bias audit that New York City's Local Law 144 requires employers to publish."""
