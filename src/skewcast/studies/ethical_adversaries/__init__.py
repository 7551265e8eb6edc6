"""The study of Regunath and Vandenbussche 2021, on ethical adversaries at an intersection.

A network, the Target, is trained against two adversaries. The Reader guesses the protected
attributes from its hidden layer, and the Feeder adds adversarial examples to its training rows.
"""

TARGET = "adversarial"
TITLE = "Ethical adversaries"
STORED = "counts.parquet"
