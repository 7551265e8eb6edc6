"""Groups' rates, like for like: as if all groups were spread alike over some strata.

Arrays are strata by groups. For two groups this is Mantel and Haenszel's difference and test.
"""

import numpy as np

from skewcast.measures.counts import Floats, ratio


def comparable(trials: Floats) -> Floats:
    """The trials of those strata that hold two groups or more."""
    return np.asarray(trials * ((trials > 0).sum(axis=1, keepdims=True) > 1))


class Adjustment:
    """The least-squares fit of rate = group + stratum. Every stratum and group must have trials."""

    def __init__(self, successes: Floats, trials: Floats) -> None:
        self._trials, self._sizes, in_stratum = trials, trials.sum(axis=0), trials.sum(axis=1)
        self.overall = float(successes.sum() / trials.sum())
        self._expected = successes.sum(axis=1) / in_stratum @ trials
        mixed = (trials * (1 - trials / in_stratum[:, None])).sum(axis=0)
        self.effective_sizes: Floats = mixed / (1 - self._sizes / trials.sum())
        """Fewer than the trials, the more a group keeps to strata of its own."""
        # Solved for the strata, which are few, rather than for the groups, which may be thousands.
        values, vectors = np.linalg.eigh(np.diag(in_stratum) - trials / self._sizes @ trials.T)
        inverse = vectors / np.where(values > 1e-10 * trials.sum(), values, np.inf) @ vectors.T
        self._spread = inverse @ (trials / self._sizes)

    def rates(self, successes: np.ndarray) -> Floats:
        """From each group's successes over all strata, along the last axis."""
        if len(self._trials) == 1:
            return np.asarray(successes / self._sizes)
        direct = (successes - self._expected) / self._sizes
        effects = direct + direct @ self._trials.T @ self._spread
        return np.asarray(
            self.overall + effects - (effects @ self._sizes)[..., None] / self._sizes.sum()
        )


def adjusted(successes: Floats, trials: Floats) -> tuple[Floats, Floats]:
    """Each group's rate and effective size. NaN and 0 where it shares no stratum with another."""
    trials = comparable(trials)
    rates, sizes = np.full(trials.shape[1], np.nan), np.zeros(trials.shape[1])
    if (groups := trials.any(axis=0)).any():
        cells = np.ix_(trials.any(axis=1), groups)
        fit = Adjustment(successes[cells], trials[cells])
        rates[groups] = fit.rates(successes[cells].sum(axis=0)).clip(0, 1)
        sizes[groups] = fit.effective_sizes
    return rates, sizes


def against(successes: Floats, trials: Floats, reference: int) -> tuple[Floats, Floats]:
    """Rates and effective sizes: first each group's, then the reference's on the same weights."""
    both_trials = np.stack(np.broadcast_arrays(trials, trials[:, [reference]]))
    both = np.stack(np.broadcast_arrays(successes, successes[:, [reference]]))
    weights = np.nan_to_num(ratio(both_trials.prod(axis=0), both_trials.sum(axis=0)))
    per_trial, total = np.nan_to_num(ratio(weights, both_trials)), weights.sum(axis=0)
    rates = ratio((per_trial * both).sum(axis=1), total).clip(0, 1)
    return rates, ratio(total**2, (per_trial * weights).sum(axis=1))
