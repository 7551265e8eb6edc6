"""The steps mutate, split, fit and score as separate jobs, with files that users can open."""
