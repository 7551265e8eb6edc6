"""Updating what earlier releases stored, at the moment that it is read.

`tests/released/` has samples from those releases.
"""

from collections.abc import Iterable
from math import inf, nan
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

_ON_OTHER_DATA = ("Adult", "COMPAS", "German Credit")
_ADDED_ATTRIBUTES: dict[str, dict[str, Any]] = {
    "GroupThresholdClassifier": {"_attributes": None, "_attributes_are_in_X": False},
    "SideFeatures": {"columns": None, "_common_labels": {}},
    "ReadColumns": {"in_percent": {}},
}
"""The attributes that an old pickle may lack, by class, with values that keep its decisions the
same. A missing constructor parameter needs no entry, since it gets its class's default.
"""


def without_names_taken(bundled: dict[str, Any], layers: Iterable[Any]) -> dict[str, Any]:
    """Return the bundled config without the datasets whose names a user's config has taken.

    A user may have given their own dataset a name that a later release gave to a bundled one. The
    two entries must not be merged. `layers` are the user's configs.
    """
    entries = [layer["datasets"] for layer in layers if isinstance(layer.get("datasets"), dict)]
    taken = {
        name
        for each in entries
        for name, entry in each.items()
        if isinstance(entry, dict)
        and {"target", "protected"} <= set(entry)
        and ("file" in entry or "bundled" in entry)
        and "source" not in entry
    } - {"credit", "adult", "german", "compas"}

    def free(by_name: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in by_name.items() if name not in taken}

    # The bundled favourable outcome says nothing about another target or other labels.
    datasets = dict(bundled["datasets"])
    for name, entry in (pair for each in entries for pair in each.items()):
        own, keys = datasets.get(name), ("target", "positive")
        if (
            own
            and isinstance(entry, dict)
            and any(str(entry.get(k, own[k])) != str(own[k]) for k in keys)
        ):
            datasets[name] = own | {"favourable": None}
    study = bundled["representation"] | {"groups": free(bundled["representation"]["groups"])}
    study["validation"] = [name for name in study["validation"] if name not in taken]
    return bundled | {"datasets": free(datasets), "representation": study}


def imbalance_section(given: Any) -> Any:
    """Drop an old config's `bootstrap` key, since the jackknife needs no number of resamples."""
    if not isinstance(given, dict):
        return given
    return {key: value for key, value in given.items() if key != "bootstrap"}


def robustness_variants(given: Any) -> Any:
    """Mark the three variants on other data as `only_for_credit`, if an old `init` copied them."""
    listed = [each for each in given if isinstance(each, dict)] if isinstance(given, list) else []
    copied = [v for v in listed if v.get("name") in _ON_OTHER_DATA and "only_for_credit" not in v]
    if len(copied) < len(_ON_OTHER_DATA):
        return given
    return [{**each, "only_for_credit": True} if each in copied else each for each in given]


def stored_record(record: dict[str, Any]) -> dict[str, Any]:
    """Fill in the keys that an old grid's settings lack, with the values that it was run with."""
    for part in [record, *record.get("grids", []), *record.get("variants", [])]:
        if "share_attribute" in (settings := part.get("settings", {})):
            added: dict[str, Any] = {"further_attributes": [], "measures": []}
            added |= {"control_seeds": 0, "predictors": None}
            settings |= added | settings
            settings["scoring"].setdefault("extreme_rates", "keep")
    return record


def mitigation_counts(counts: "pd.DataFrame") -> "pd.DataFrame":
    """Add the columns that old counts lack: the population, and how each method was run."""
    added = {
        "needs_group": counts.method != "unaware",
        "threshold": 0.5,
        "stated_chance": nan,
        "cpu_seconds": nan,
        "scorer": ["logistic" if "logistic" in str(each) else "network" for each in counts.setting],
        "population": counts.test * 0,
    }
    return counts.assign(**{name: cells for name, cells in added.items() if name not in counts})


def representation_scores(scores: "pd.DataFrame") -> "pd.DataFrame":
    """Update old scores, which lack the groups' decisions.

    Such scores also use the name "reweighing" for equal-share weights.
    """
    if "favourable_rate" in scores:
        return scores
    renamed = {"reweighing": "equal-share weights"}
    added = dict.fromkeys(["favourable_rate", "true_positive_rate", "impact_ratio"], nan)
    return scores.replace({"remedy": renamed, "advice": renamed}).assign(
        **added,
        small_groups=1,
        favourable="assumed",
        verdict=scores.advice.map({"reweighing": "harmed", "real rows": "harmed"}),
        left_out=scores.get("left_out", ""),
    )


class MigratedPickle:
    """A base class that updates old pickles as they are loaded. It must be the first base."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        classes = [kind.__name__ for kind in type(self).__mro__]
        for name in classes:
            state = _ADDED_ATTRIBUTES.get(name, {}) | state
        if "EthicalAdversaryClassifier" in classes and "best_iteration_" in state:
            state = {"threshold_": 0.5, "_limits": (-inf, inf)} | state
        if "BlindThresholdClassifier" in classes and "_fit" in state and "_protected" not in state:
            # Such an old model hid no column, and took its columns by position.
            hidden = resolve_name("skewcast.mitigation.thresholds.features.ProtectedColumns")({})
            state |= {"_protected": hidden, "protected_columns_": []}
            state["_fit"]._side.columns = list(state.get("feature_names_in_", ()))
        getattr(super(), "__setstate__", vars(self).update)(state)
