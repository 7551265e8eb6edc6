"""The record of a search: its answer, every candidate, who gains and loses, and the drivers."""

from collections import Counter
from collections.abc import Iterator
from math import isfinite

import pandas as pd

from skewcast.data.groups import group_name
from skewcast.mitigation.alternatives.results import Candidate, Change, Measured
from skewcast.reporting.charts import Axis, Chart, Charts, Line, Point
from skewcast.reporting.document import Block, Document, Folded, Opening, PageOnly, Section, Table
from skewcast.reporting.names import capitalised, readable, unit
from skewcast.reporting.numbers import percent, with_ends, with_interval
from skewcast.reporting.report import data_section
from skewcast.tools.alternatives import sentences
from skewcast.tools.alternatives.results import Alternatives

_NOT_CAUSES = (
    "This is about the model, and not about causes. A feature can drive the disparity and still be "
    "a fair thing to ask, and one that does not can be standing in for another."
)


def describe(result: Alternatives) -> Document:
    opening = Opening(sentences.lead(result), result["warnings"], sentences.answers(result))
    drivers = sentences.first_driver(result)
    facts = {
        "Classifier": result["classifier"],
        "Predictors": ", ".join(result["predictors"]),
        "Threshold": f"{result['chosen']['threshold']:g}",
        "Seed": str(result["seed"]),
    }
    if source := result["model_file"]:
        facts |= {"Baseline's file": source["file"], "Baseline's SHA-256": source["sha256"]}
    if result["saved"] and result["saved_sha256"]:
        facts |= {"Saved model": result["saved"], "Saved model's SHA-256": result["saved_sha256"]}
    sections = [
        Section("", [opening, _confirmation(result)]),
        Section("What changed in the model", [_features(result)] if result["tested"] else []),
        Section("Every candidate", [_chart(result)]),
        Section("Who gains and who loses", list(_groups(result))),
        Section("Calibration by group", list(_calibration(result))),
        Section("Drivers", [*drivers, _NOT_CAUSES, _drivers(result)] if drivers else []),
        Section("What was tried", [PageOnly(_tried(result))]),
        data_section(result["record"], result["notes"], **facts),
    ]
    findings = [*opening.sentences(), *opening.items, *drivers, *result["notes"]]
    return Document(findings, [each for each in sections if each.blocks])


def _confirmation(result: Alternatives) -> Table:
    def row(name: str, model: Measured) -> list[str]:
        estimates = (with_ends(each, ".3f") for each in (model["ratio"], model["auc"]))
        return [name, *estimates, percent(model["share"])]

    rows = [row("Baseline", result["baseline"])]
    if (tested := result["tested"]) and (change := result["change"]):
        rows.append(row("Winner" if result["confirmed"] else "Best candidate", tested))
        rows.append(
            ["Change", *(with_ends(e, "+z.3f") for e in (change["ratio"], change["auc"])), ""]
        )
    columns = ["Model", sentences.ratio_name(result).capitalize(), "AUC", "Selected"]
    caption = (
        "On the rows that took no part in training or choosing, with 95% intervals. Those of the "
        "changes are paired, and so are narrower."
    )
    return Table(pd.DataFrame(rows, columns=columns), caption, columns[1:])


def _features(result: Alternatives) -> Table:
    names = {
        "baseline": "Baseline",
        "tested": "Winner" if result["confirmed"] else "Best candidate",
    }
    are_coefficients = result["features"]["kind"] == "coefficients"
    rows = []
    for each in result["features"]["rows"]:
        row = {"Feature": each["column"]}
        if each["category"] is not None:
            row["Feature"] += f": {each['category']}, against {each['against']}"
        for key, value in each["values"].items():
            row[names[key]] = f"{value:{'+z.3g' if are_coefficients else 'z.4f'}}".replace("-", "−")
        if are_coefficients:
            row["Standard deviation"] = (
                f"{each['deviation']:.3g}" if each["category"] is None else ""
            )
        rows.append(row)
    caption = (
        f"The coefficients: the change in the log-odds of {result['positive']!r} for one unit of "
        "each feature, as it stands in the file."
        if are_coefficients
        else "Permutation importances: the AUC that is lost on the untouched rows when a feature "
        "is shuffled."
    )
    return Table(pd.DataFrame(rows), caption, [*names.values(), "Standard deviation"])


def _chart(result: Alternatives) -> Charts:
    drawn = [each for each in result["candidates"] if isfinite(each["smoothed_ratio"])]
    families = [key for key in sentences.FAMILIES if any(c["family"] == key for c in drawn)]
    points = [
        Point(
            each["auc"],
            each["smoothed_ratio"],
            families.index(each["family"]),
            sentences.recipe(each),
            ringed=each["best"],
        )
        for each in reversed(drawn)  # The baseline then lies on top.
    ]
    limit = result["candidates"][0]["auc"] - result["max_loss"]
    near = [each for each in points if each.x >= limit - max(result["max_loss"], 0.005)]

    def chart(shown: list[Point]) -> Chart:
        across = Axis.of("AUC", [limit, *(each.x for each in shown)], ".3f", finest=-3)
        title = f"{sentences.ratio_name(result).capitalize()}, smoothed"
        up = Axis.of(title, (each.y for each in shown), ".2f")
        return Chart([], across, up, Line((limit, limit), (up.low, up.high)), shown)

    caption = (
        f"On the {result['choosing_rows']:,} rows that chose, which flatter the best candidate. It "
        "is ringed. Those left of the dashed line lose too much AUC. One just right of it is "
        "passed over if its loss is too uncertain."
    )
    charts = [chart(points)]
    if 0 < len(near) < len(points):
        charts.append(chart(near))
        caption += " The second chart shows the part near that line."
    return Charts(charts, [sentences.FAMILIES[key][0] for key in families], caption)


def _groups(result: Alternatives) -> Iterator[Block]:
    if not result["tested"]:
        return
    other = "Winner" if result["confirmed"] else "Best candidate"

    def cells(change: Change) -> list[str]:
        ends = change["change"]["value"], change["change"]["low"], change["change"]["high"]
        return [percent(change["baseline"]), percent(change["tested"]), with_interval(*ends, "+")]

    groups = [
        ([group_name(entry["columns"]), group_name(group["values"]), group["n"]], group)
        for entry in result["attributes"]
        for group in entry["groups"]
    ]
    columns = ["By", "Group", capitalised(unit(result)), "Baseline", other, "Change, points"]
    rows = [
        [*names, *cells(group["selection_rate"]), "worse off" if group["worse_off"] else ""]
        for names, group in groups
    ]
    caption = (
        "How often each large group gets the favourable decision on the untouched rows, with the "
        "change's 95% interval."
    )
    yield Table(pd.DataFrame(rows, columns=[*columns, ""]), caption, columns[3:])
    if result["rate"] != "selection_rate":
        rows = [[*names, *cells(group["rate"])] for names, group in groups]
        caption = f"{readable(result['rate'])} of {result['favourable']!r}, on the same rows."
        yield Table(pd.DataFrame(rows, columns=columns), caption, columns[3:])


def _calibration(result: Alternatives) -> Iterator[Block]:
    models = {"Baseline": "baseline"}
    if result["tested"]:
        models["Winner" if result["confirmed"] else "Best candidate"] = "tested"
    rows = [
        {"By": group_name(entry["columns"]), "Group": group_name(group["values"])}
        | {name: with_interval(**gaps[key], sign="+") for name, key in models.items()}
        for entry in result["attributes"]
        for group in entry["groups"]
        if isfinite((gaps := group["calibration_gap"])["baseline"]["value"])
    ]
    if rows:
        caption = (
            f"The mean chance of {result['positive']!r} less its observed rate on the untouched "
            "rows, in points, with a 95% interval. Below 0, the chances are too low."
        )
        yield Table(pd.DataFrame(rows), caption, models)


def _drivers(result: Alternatives) -> Table:
    rows = [
        [
            each["column"] + (" (fixed)" if each["fixed"] else ""),
            each["ratio_without"],
            each["auc_without"],
            each["reveals"],
            sentences.name_of(each["revealed_group"]),
        ]
        for each in result["drivers"]
    ]
    baseline = result["candidates"][0]
    caption = (
        f"On the rows that chose. With all features, the ratio is {baseline['ratio']:.3f} and the "
        f"AUC {baseline['auc']:.3f}. Reveals is the AUC with which the feature alone tells one "
        "group from the rest: 0.5 is not at all."
    )
    columns = ["Feature", "Ratio without it", "AUC without it", "Reveals", "That group"]
    return Table(pd.DataFrame(rows, columns=columns), caption)


def _tried(result: Alternatives) -> Iterator[Block]:
    searching = result["rows"] - result["confirming_rows"]
    yield (
        f"Of {result['rows']:,} rows, {result['confirming_rows']:,} were set aside. Among the "
        f"other {searching:,}, each candidate was scored on {result['choosing_rows']:,} that it "
        "was not trained on, at the baseline's share selected. The best is the one with the "
        f"highest smoothed ratio that loses at most {result['max_loss']:g} of AUC, with room for "
        f"chance to spare. It and the baseline were then trained on all {searching:,}, and "
        "compared once on the rows set aside. The ratio is between groups, or intersections, with "
        "at least 2% of the people."
    )
    counts = Counter(each["family"] for each in result["candidates"])
    rows = [[*named, counts[key]] for key, named in sentences.FAMILIES.items() if counts[key]]
    yield Table(pd.DataFrame(rows, columns=["Family", "What it is", "Candidates"]), "")
    everything = pd.DataFrame(map(_candidate_row, result["candidates"]))
    yield Folded("All candidates", [Table(everything, "On the rows that chose.")])


def _candidate_row(candidate: Candidate) -> dict[str, object]:
    return {
        "Candidate": sentences.recipe(candidate),
        "Ratio": candidate["ratio"],
        "Smoothed": candidate["smoothed_ratio"],
        "AUC": candidate["auc"],
        "Eligible": "the best" if candidate["best"] else candidate["eligible"],
    }
