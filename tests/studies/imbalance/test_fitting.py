import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from sklearn.naive_bayes import GaussianNB
from support.configs import dataset_of, design_of, random_dataset

from skewcast.studies.imbalance.experiment import run_seed
from skewcast.studies.imbalance.fitting import logistic
from skewcast.studies.imbalance.fitting.classifier import classifier_notes, make_classifier
from skewcast.studies.imbalance.grid import Identity, Mix
from skewcast.studies.imbalance.mutation.pools import make_pool, mutate, split
from skewcast.studies.imbalance.mutation.source import build_source


def fitted(source, design, mix, shares, seed=0):
    pool, classifier = (
        make_pool(source, design, seed, mix),
        make_classifier(source, design["classifier"]),
    )
    identities = [Identity(seed, *mix, p) for p in shares]
    splits = [split(mutate(pool, each), pool, design, each) for each in identities]
    return (
        pool.data,
        classifier.encoder,
        list(zip(splits, classifier.fit(pool, splits), strict=True)),
    )


def fitted_once(data, **classifier):
    design = design_of(classifier=classifier, sampler={"name": "random"})
    pool, encoder, [(rows, fit)] = fitted(
        build_source(data, design, 0), design, Mix("balance", 0), [0.5]
    )
    return pool, encoder, rows, fit


def design_matrix(data, names):
    """Build the features with pandas, in the data's own units, as an independent check."""
    return pd.get_dummies(data.to_frame(), prefix_sep="=", dtype=float).assign(intercept=1.0)[names]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("mix", "shares"),
    [
        (Mix("balance", 0), [0.5]),
        (Mix("one_off", 2), [0.01, 0.99]),
        (Mix("half_high", 1), [0.01]),
        (Mix("power_2", 0), [0.5, 0.99]),
    ],
)
def test_fits_equal_statsmodels_on_the_real_data(credit_source, mix, shares):
    pool, encoder, results = fitted(credit_source, design_of(), mix, shares)
    matrix = design_matrix(pool, encoder.names)
    population = design_matrix(credit_source.population, encoder.names)
    for rows, fit in results:
        family = sm.families.Binomial()
        glm = sm.GLM(pool.target[rows.training], matrix.iloc[rows.training], family).fit(tol=1e-11)
        ours = pd.Series(encoder.in_original_units(fit.coefficients))
        finite = ours.abs() < logistic.SEPARATED
        assert fit.converged
        assert ((ours - glm.params).abs() <= 1e-3 * glm.bse + 1e-12)[finite].all()
        assert (fit.test == (glm.predict(matrix.iloc[rows.test]) > 0.5)).all()
        assert (fit.population == (glm.predict(population) > 0.5)).all()


def test_a_datasets_counts_do_not_depend_on_the_rest_of_the_grid(credit_source):
    large = run_seed(
        credit_source,
        design_of(distributions=["balance", "power_2"], shares=[0.01, 0.3, 0.5, 0.99]),
        7,
    )
    for p in (0.01, 0.99):
        small = run_seed(credit_source, design_of(distributions=["power_2"], shares=[p]), 7)
        same = (large.distribution == "power_2") & (large.p == p)
        for name, values in small.arrays().items():
            assert (large.arrays()[name][same] == values).all()


def test_complete_separation_converges_and_predicts_perfectly():
    data = random_dataset()
    x = data.numeric[:, 0] + np.sign(data.numeric[:, 0])
    pool, _, rows, fit = fitted_once(
        dataset_of(x, data.column("sex"), data.column("education"), x > 0)
    )
    assert fit.converged
    assert (fit.test == pool.target[rows.test]).all()


def test_constant_and_repeated_columns_change_no_prediction():
    data = random_dataset()
    nominal = data.column("sex"), data.column("education"), data.target
    padded = np.column_stack([data.numeric, np.full(len(data), 0.1), 2 * data.numeric[:, 0]])
    plain, awkward = (fitted_once(dataset_of(x, *nominal))[-1] for x in (data.numeric, padded))
    assert awkward.converged
    assert (plain.population == awkward.population).all()


@pytest.mark.parametrize("name", ["logistic", "sklearn.naive_bayes.GaussianNB"])
def test_one_outcome_gives_a_constant_prediction(name):
    data = random_dataset()
    ones = dataset_of(data.numeric, data.column("sex"), data.column("education"), [1] * len(data))
    assert fitted_once(ones, name=name)[-1].population.all()


@given(st.integers(0, 10**6), st.integers(5, 60))
def test_newton_reaches_a_stationary_point_on_heavy_tails(seed, n):
    rng = np.random.default_rng(seed)
    signed = np.vstack([np.ones(n), rng.random(n) < 0.1, rng.standard_cauchy((2, n))])
    signed *= rng.choice([-1, 1], n)
    weights = rng.integers(1, 4, n).astype(float)
    solution = logistic.newton(signed, weights, n_indicators=2)
    assert solution.converged
    assert (
        np.abs(
            signed @ (weights * logistic.error_probability(solution.coefficients @ signed))
        ).max()
        < 1e-4
    )


def test_running_out_of_steps_is_recorded(monkeypatch):
    monkeypatch.setattr("skewcast.studies.imbalance.fitting.logistic._MAX_STEPS", 1)
    monkeypatch.setattr("skewcast.studies.imbalance.fitting.resample_fits._MAX_STEPS", 1)
    assert not fitted_once(random_dataset())[-1].converged


def test_the_threshold_applies():
    pool, encoder, rows, fit = fitted_once(random_dataset(), threshold=0.8)
    probability = 1 / (1 + np.exp(-fit.coefficients @ encoder.encode(pool.take(rows.test))))
    assert ((probability > 0.5) & (probability < 0.8)).any()
    assert (fit.test == (probability > 0.8)).all()


def test_a_named_classifier_is_trained_on_the_datasets_rows():
    pool, encoder, rows, fit = fitted_once(random_dataset(), name="sklearn.naive_bayes.GaussianNB")
    matrix = design_matrix(pool, encoder.names[1:])
    model = GaussianNB().fit(matrix.iloc[rows.training], pool.target[rows.training])
    assert (fit.test == model.predict(matrix.iloc[rows.test])).all()


def test_a_named_classifiers_convergence_warning_is_recorded():
    name = "sklearn.linear_model.LogisticRegression"
    assert fitted_once(random_dataset(), name=name)[-1].converged
    assert not fitted_once(random_dataset(), name=name, parameters={"max_iter": 1})[-1].converged


def test_a_threshold_without_probabilities_is_noted():
    def notes(name):
        return classifier_notes({"name": name, "parameters": {}, "threshold": 0.3})

    assert "not the threshold" in notes("sklearn.svm.LinearSVC")[0]
    assert notes("sklearn.naive_bayes.GaussianNB") == notes("logistic") == []
