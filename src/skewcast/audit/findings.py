"""A report's content in plain sentences."""

from skewcast.audit.content import AuditContent, Content, Entry, ImpactRatio, is_audit
from skewcast.data.groups import group_name
from skewcast.errors import listing, rows
from skewcast.measures.criteria import CRITERIA_BY_KEY
from skewcast.reporting.names import readable


def findings(content: Content) -> list[str]:
    lines = _audit(content) if is_audit(content) else _balance(content)
    for entry in content["attributes"]:
        lines += _thin_groups(entry, content["min_size"])
    if lacking := content.get("rows_without_outcome"):
        lines.append(
            f"Left out {rows(lacking)} without a target or a prediction."
            if is_audit(content)
            else f"The balance with the target leaves out {rows(lacking)} without one."
        )
    placed = content["forecast"]["findings"] if "forecast" in content else []
    return [*lines, *content["notes"], *placed]


def _balance(content: Content) -> list[str]:
    lines = [f"{content['rows']:,} rows. A balance of 1 means that all groups are the same size."]
    for entry in content["attributes"]:
        name, groups = group_name(entry["columns"]), [g for g in entry["groups"] if g["n"]]
        if len(groups) < 2:
            lines.append(f"{name}: fewer than two groups have rows.")
            continue
        small, large = (pick(groups, key=lambda group: group["n"]) for pick in (min, max))
        if small["n"] < large["n"]:
            lines.append(
                f"{name}: sizes run from {small['n']:,} ({group_name(small['values'])}) to "
                f"{large['n']:,} ({group_name(large['values'])})."
            )
    return lines


def _audit(content: AuditContent) -> list[str]:
    lines = [
        f"{content['rows']:,} rows. The positive label is {content['positive']!r}, and the "
        f"favourable outcome is {content['favourable']!r}. Accuracy is {content['accuracy']:.1%}, "
        f"and {content['positive_rate']:.1%} are predicted positive."
    ]
    if content["constant_model"]:
        lines.append(
            "WARNING: the model is constant: everyone gets the same prediction. Its impact ratios "
            "are undefined, and it does not pass."
        )
    elif not content["tests"]:
        lines.append("No gap could be tested, as no two groups have rows. That is not a pass.")
    elif not content["flagged"]:
        lines.append(
            f"No gap is beyond sampling noise, allowing for {content['tests']} tests. That does "
            "not prove the model fair: a real gap near the noise floor would go unseen."
        )
    for entry in content["attributes"]:
        lines += _flags(entry) + _impact(entry)
    return lines


def _flags(entry: Entry) -> list[str]:
    return [
        f"FLAG {group_name(entry['columns'])}, {readable(criterion)}: the groups differ in "
        f"{CRITERIA_BY_KEY[criterion].wording}. The mean gap is "
        f"{100 * gap['value']:.1f} points, and its noise floor {100 * gap['noise_floor']:.1f}."
        + (
            " Small groups hide the difference from the mean."
            if gap["value"] <= gap["noise_high"]
            else ""
        )
        for criterion, gap in entry["unfairness"].items()
        if gap["flagged"]
    ]


def _impact(entry: Entry) -> list[str]:
    impact, name = entry["impact"], group_name(entry["columns"])
    everyone, large = impact["all_groups"], impact["large_groups"]
    if everyone["passes"] is not False:
        return []

    def compared(result: ImpactRatio) -> str:
        return (
            f"{group_name(result['lowest'] or [])} gets the favourable outcome "
            f"{result['ratio']:.2f} times as often as {group_name(result['highest'] or [])}"
        )

    line = f"{name} is below the 80% rule: {compared(everyone)}."
    if impact["left_out"]:
        without = (
            f" Without the groups under 2% ({listing(map(group_name, impact['left_out']), 8)})"
        )
        line += f"{without}, {'no two are left' if large['passes'] is None else compared(large)}."
    if not entry["unfairness"]["independence"]["flagged"]:
        line += " At these group sizes, that could be chance."
    return [line]


def _thin_groups(entry: Entry, min_size: int) -> list[str]:
    parts = []
    for label, groups in (
        ("empty", [group for group in entry["groups"] if group["n"] == 0]),
        (f"too small (under {min_size} rows)", [g for g in entry["groups"] if g["too_small"]]),
    ):
        if groups:
            parts.append(f"{label}: {listing((group_name(g['values']) for g in groups), 6)}")
    if unknown := entry["rows_unknown"]:
        parts.append(f"{rows(unknown)} of unknown group")
    return [f"{group_name(entry['columns'])}: {'; '.join(parts)}."] if parts else []
