"""Forecast, audit and reduce unfairness across intersecting protected groups.

The names here and in `skewcast.measures` are the public API. Every job of the workflow imports this
package, so each name is imported only when it is first used.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from skewcast._utils.errors import SkewcastError

if TYPE_CHECKING:
    from skewcast._utils.bundled import snakefile
    from skewcast.adversarial.estimator import EthicalAdversaryClassifier
    from skewcast.data.reader.table import read_table
    from skewcast.mitigation.alternatives.estimator import AlternativeSearch
    from skewcast.mitigation.estimators import BlindThresholdClassifier, GroupThresholdClassifier
    from skewcast.reporting.report import Report
    from skewcast.tools.alternatives.compute import find_alternatives
    from skewcast.tools.audit.compute import audit_predictions
    from skewcast.tools.balance.compute import measure_balance
    from skewcast.tools.forecast.compute import forecast_fairness
    from skewcast.tools.forecast.weights import remedy_weights
    from skewcast.tools.mitigate.files import mitigate_decisions

__version__ = "0.2.0"
__all__ = [
    "AlternativeSearch",
    "BlindThresholdClassifier",
    "EthicalAdversaryClassifier",
    "GroupThresholdClassifier",
    "Report",
    "SkewcastError",
    "audit_predictions",
    "find_alternatives",
    "forecast_fairness",
    "measure_balance",
    "mitigate_decisions",
    "read_table",
    "remedy_weights",
    "snakefile",
]

_HOMES = {
    "AlternativeSearch": "mitigation.alternatives.estimator",
    "EthicalAdversaryClassifier": "adversarial.estimator",
    "BlindThresholdClassifier": "mitigation.estimators",
    "GroupThresholdClassifier": "mitigation.estimators",
    "Report": "reporting.report",
    "audit_predictions": "tools.audit.compute",
    "find_alternatives": "tools.alternatives.compute",
    "forecast_fairness": "tools.forecast.compute",
    "measure_balance": "tools.balance.compute",
    "mitigate_decisions": "tools.mitigate.files",
    "read_table": "data.reader.table",
    "remedy_weights": "tools.forecast.weights",
    "snakefile": "_utils.bundled",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
