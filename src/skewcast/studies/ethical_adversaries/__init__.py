"""The study of Regunath and Vandenbussche 2021: ethical adversaries at an intersection."""

TARGET = "adversarial"
TITLE = "Ethical adversaries"
STORED = "counts.parquet"
