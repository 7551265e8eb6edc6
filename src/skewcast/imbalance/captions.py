"""What each table shows."""

from skewcast.imbalance.analysis import DIFFERENCES, correlation_attributes
from skewcast.imbalance.attributes import Roles


def table_captions(roles: Roles) -> dict[str, str]:
    model = f"{roles.both} regressed on {roles.share} and {roles.distribution}, in percent."
    captions = {}
    for number, subject in ((4, "Balance"), (5, "Unfairness")):
        captions[f"table_{number:02}"] = f"{subject} of {model}"
        captions[f"anova_{number:02}"] = f"Sequential analysis of variance for Table {number}."
    attributes = correlation_attributes(roles)
    for number, attribute in attributes.items():
        captions[f"table_{number:02}"] = (
            f"Spearman correlation of the balance of {attribute} with unfairness."
        )
        captions[f"p_values_{number:02}"] = (
            f"P-values for Table {number}. They take the datasets as independent."
        )
    for number, (plain, combined) in DIFFERENCES.items():
        captions[f"table_{number:02}"] = (
            f"Table {plain} minus Table {combined}: positive where combining {attributes[plain]} "
            "with the target detects unfairness better."
        )
    return captions
