import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from support.configs import loans, random_dataset

from skewcast import find_alternatives, forecast_fairness
from skewcast.models.encoding import encoded
from skewcast.studies.imbalance.fitting.encoding import Encoder


def test_the_grids_own_encoder_gives_the_same_features():
    training, other = random_dataset(), random_dataset(seed=1)
    by_hand = Encoder(training, protected_as_predictors=False).encode(other)[1:].T
    assert by_hand.shape == (600, 2 + 3)
    assert encoded(other, training) == pytest.approx(by_hand)


class Spy(LogisticRegression):
    widths = set()  # noqa: RUF012

    def fit(self, X, y, sample_weight=None):
        super().fit(X, y, sample_weight)  # It is first tried on the text, and fails.
        self.widths.add((X.shape[1], *np.isin(X, (0, 1)).all(axis=0)[:3]))
        return self


@pytest.mark.parametrize("tool", [forecast_fairness, find_alternatives])
def test_a_classifier_gets_the_same_features_in_both_tools(tool):
    Spy.widths.clear()
    tool(loans(), "gender", target="repaid", favourable="yes", classifier=Spy())
    assert Spy.widths == {(5, True, True, True)}  # Two of three regions, and one of two housings.
