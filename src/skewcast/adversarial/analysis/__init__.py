"""From stored counts to tables, figures and verdicts. Nothing here trains a network."""
