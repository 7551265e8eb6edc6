"""The search for a less discriminatory model that has one threshold for everyone.

The search trains many *candidates*, which are variants of the user's classifier, the *baseline*. It
picks the best candidate on validation rows, and then compares it with the baseline once, on test
rows. In the code and the results, the validation rows are also called the *choosing* rows, and the
test rows the *confirming* rows. The *searching* rows are all but the test rows.
"""
