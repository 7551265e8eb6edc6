"""The groups' rates adjusted for strata, as if all groups had the same mix of strata.

Arrays have the shape (n_strata, n_groups). For two groups, the adjustment gives the Mantel-Haenszel
difference and test.

With sampling weights, `successes` and `trials` are scaled to the effective sample size, which
determines the uncertainty. `weights` then has the total weight of those trials, which determines
how much each stratum counts.
"""

import numpy as np

from skewcast.measures.counts import Floats, ratio


def comparable(trials: Floats) -> Floats:
    """Return the trials, set to zero in every stratum that has fewer than two groups."""
    return np.asarray(trials * ((trials > 0).sum(axis=1, keepdims=True) > 1))


class Adjustment:
    """A least-squares fit of the model `rate = group effect + stratum effect`.

    Every stratum and every group must have trials.
    """

    def __init__(self, successes: Floats, trials: Floats, weights: Floats | None = None) -> None:
        effective = trials
        self._scale = np.ones_like(trials) if weights is None else _per_trial(weights, trials)
        successes, trials = successes * self._scale, trials * self._scale
        self.successes: Floats = successes.sum(axis=0)
        """Each group's weighted successes over all strata, in the form that `rates` takes."""
        self._totals = successes.sum(axis=1)
        self._trials = trials
        self._sizes = trials.sum(axis=0)
        in_stratum = trials.sum(axis=1)
        self.overall = float(successes.sum() / trials.sum())
        self._expected = successes.sum(axis=1) / in_stratum @ trials
        mixed = trials * (1 - trials / in_stratum[:, None])
        self.effective_sizes: Floats = mixed.sum(axis=0) / (1 - self._sizes / trials.sum())
        """Each group's effective size, which shrinks the less it shares strata with the others."""
        if weights is not None:
            plain = _per_trial(mixed**2, trials).sum(axis=0)
            weighted = _per_trial(mixed**2, effective).sum(axis=0)
            self.effective_sizes *= plain / weighted
        # Solve for the strata, which are few, rather than for the groups, which may be thousands.
        values, vectors = np.linalg.eigh(np.diag(in_stratum) - trials / self._sizes @ trials.T)
        inverse = vectors / np.where(values > 1e-10 * trials.sum(), values, np.inf) @ vectors.T
        self._spread = inverse @ (trials / self._sizes)

    def weighed(self, stratum: int, successes: np.ndarray) -> Floats:
        """Weight random draws of a stratum's successes, and shift them to its observed total."""
        weighted = successes * self._scale[stratum]
        trials = self._trials[stratum]
        shortfall = self._totals[stratum] - weighted.sum(axis=-1, keepdims=True)
        return np.asarray(weighted + shortfall * trials / trials.sum())

    def rates(self, successes: np.ndarray) -> Floats:
        """Return the adjusted rates, given each group's total successes along the last axis."""
        if len(self._trials) == 1:
            return np.asarray(successes / self._sizes)
        direct = (successes - self._expected) / self._sizes
        effects = direct + direct @ self._trials.T @ self._spread
        return np.asarray(
            self.overall + effects - (effects @ self._sizes)[..., None] / self._sizes.sum()
        )


def adjusted(
    successes: Floats, trials: Floats, weights: Floats | None = None
) -> tuple[Floats, Floats]:
    """Return each group's adjusted rate and effective size.

    A group that shares no stratum with another group gets the rate NaN and the size 0.
    """
    trials = comparable(trials)
    rates = np.full(trials.shape[1], np.nan)
    sizes = np.zeros(trials.shape[1])
    if (groups := trials.any(axis=0)).any():
        cells = np.ix_(trials.any(axis=1), groups)
        fit = Adjustment(
            successes[cells], trials[cells], None if weights is None else weights[cells]
        )
        rates[groups] = fit.rates(fit.successes).clip(0, 1)
        sizes[groups] = fit.effective_sizes
    return rates, sizes


def against(
    successes: Floats, trials: Floats, weights: Floats | None, reference: int
) -> tuple[Floats, Floats]:
    """Return the rates and effective sizes for comparing each group with a reference group.

    Both results have the shape (2, n_groups). The first row is for the group itself. The second row
    is for the reference, with the strata weighted as they are for that group.
    """
    both, both_trials, both_weights = (
        np.stack(np.broadcast_arrays(each, each[:, [reference]]))
        for each in (successes, trials, trials if weights is None else weights)
    )
    importance = _per_trial(both_weights.prod(axis=0), both_weights.sum(axis=0))
    per_trial = _per_trial(importance, both_trials)
    total = importance.sum(axis=0)
    rates = ratio((per_trial * both).sum(axis=1), total).clip(0, 1)
    return rates, ratio(total**2, (per_trial * importance).sum(axis=1))


def _per_trial(amounts: Floats, trials: Floats) -> Floats:
    return np.asarray(np.nan_to_num(ratio(amounts, trials)))
