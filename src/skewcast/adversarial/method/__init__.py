"""How an ethical adversary is trained."""
