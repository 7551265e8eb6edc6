"""The ethical adversary: a neural network that is trained to hide the protected groups.

The names come from Regunath and Vandenbussche (2021). The *Target* is the network that predicts the
outcome. The *Reader* is an adversary that predicts the protected group from the Target's last
hidden layer, with one softmax *head* for each attribute or intersection. Its gradient reaches the
Target reversed and multiplied by *lambda*. The *Feeder* adds adversarial examples to the training
rows after each round.
"""
