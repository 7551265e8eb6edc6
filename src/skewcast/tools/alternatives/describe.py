"""The report of a search: its answer, the candidates, who gains and loses, and the drivers."""

from collections import Counter
from collections.abc import Iterator
from math import isfinite

import pandas as pd

from skewcast.data.groups import group_name
from skewcast.mitigation.alternatives.results import Candidate, Change, EvaluatedModel
from skewcast.reporting.charts import Axis, Chart, Charts, Line, Point
from skewcast.reporting.document import Block, Document, Folded, Opening, PageOnly, Section, Table
from skewcast.reporting.names import capitalised, readable, unit
from skewcast.reporting.numbers import percent, with_ends, with_interval
from skewcast.reporting.report import data_section
from skewcast.tools.alternatives import sentences
from skewcast.tools.alternatives.results import Alternatives

_NOT_CAUSES = (
    "These figures are about the model, not about causes. A feature can drive the disparity and "
    "still be a fair thing to ask for. A feature can also seem harmless here only because another "
    "one carries the same information."
)


def describe(result: Alternatives) -> Document:
    """Lay out a search's result as a document, for the terminal and the page."""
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
    """Return the table that compares the baseline and the best candidate on the test rows."""

    def row(name: str, model: EvaluatedModel) -> list[str]:
        estimates = (with_ends(each, ".3f") for each in (model["ratio"], model["auc"]))
        return [name, *estimates, percent(model["share"])]

    rows = [row("Baseline", result["baseline"])]
    if (tested := result["tested"]) and (change := result["change"]):
        rows.append(row(sentences.tested_name(result).capitalize(), tested))
        rows.append(
            ["Change", *(with_ends(e, "+z.3f") for e in (change["ratio"], change["auc"])), ""]
        )
    columns = ["Model", sentences.ratio_name(result).capitalize(), "AUC", "Selected"]
    caption = (
        "Measured on the test rows, which took no part in training or choosing, with 95% "
        "confidence intervals. The changes compare both models on the same rows, so their "
        "intervals are narrower."
    )
    return Table(pd.DataFrame(rows, columns=columns), caption, columns[1:])


def _features(result: Alternatives) -> Table:
    """Return the table of both models' coefficients or importances."""
    names = {"baseline": "Baseline", "tested": sentences.tested_name(result).capitalize()}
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
        f"Each coefficient is the change in the log-odds of {result['positive']!r} for one unit of "
        "the feature, in the file's own units."
        if are_coefficients
        else "Each figure is a permutation importance: the AUC that is lost on the test rows when "
        "the feature is shuffled."
    )
    return Table(pd.DataFrame(rows), caption, [*names.values(), "Standard deviation"])


def _chart(result: Alternatives) -> Charts:
    """Return the chart of every candidate's ratio against its AUC, with a close-up if needed."""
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
        for each in reversed(drawn)  # So that the baseline is drawn on top.
    ]
    limit = result["candidates"][0]["auc"] - result["max_loss"]
    near = [each for each in points if each.x >= limit - max(result["max_loss"], 0.005)]

    def chart(shown: list[Point]) -> Chart:
        across = Axis.of("AUC", [limit, *(each.x for each in shown)], ".3f", finest=-3)
        title = f"{sentences.ratio_name(result).capitalize()}, smoothed"
        up = Axis.of(title, (each.y for each in shown), ".2f")
        return Chart([], across, up, Line((limit, limit), (up.low, up.high)), shown)

    caption = (
        f"These figures come from the {result['choosing_rows']:,} validation rows used to pick the "
        "best candidate (ringed), so its figures are optimistic. Candidates left of the dashed "
        "line lose too much AUC. A candidate just right of the line is passed over if its loss is "
        "too uncertain."
    )
    charts = [chart(points)]
    if 0 < len(near) < len(points):
        charts.append(chart(near))
        caption += " The second chart shows the part near that line."
    return Charts(charts, [sentences.FAMILIES[key][0] for key in families], caption)


def _groups(result: Alternatives) -> Iterator[Block]:
    """Yield the tables of each large group's rates under both models."""
    if not result["tested"]:
        return
    other = sentences.tested_name(result).capitalize()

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
        "How often each large group gets the favourable decision on the test rows, with the 95% "
        "confidence interval of the change."
    )
    yield Table(pd.DataFrame(rows, columns=[*columns, ""]), caption, columns[3:])
    if result["rate"] != "selection_rate":
        rows = [[*names, *cells(group["rate"])] for names, group in groups]
        caption = f"{readable(result['rate'])} of {result['favourable']!r}, on the same rows."
        yield Table(pd.DataFrame(rows, columns=columns), caption, columns[3:])


def _calibration(result: Alternatives) -> Iterator[Block]:
    models = {"Baseline": "baseline"}
    if result["tested"]:
        models[sentences.tested_name(result).capitalize()] = "tested"
    rows = [
        {"By": group_name(entry["columns"]), "Group": group_name(group["values"])}
        | {name: with_interval(**gaps[key], sign="+") for name, key in models.items()}
        for entry in result["attributes"]
        for group in entry["groups"]
        if isfinite((gaps := group["calibration_gap"])["baseline"]["value"])
    ]
    if rows:
        caption = (
            f"Each group's mean predicted probability of {result['positive']!r} minus its observed "
            "rate on the test rows, in percentage points, with a 95% confidence interval. A "
            "negative gap means that the probabilities are too low."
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
        "Measured on the validation rows. With all features, the ratio is "
        f"{baseline['ratio']:.3f} and the AUC is {baseline['auc']:.3f}. 'Reveals' is the AUC with "
        "which the feature alone tells one group from everyone else, where 0.5 means not at all."
    )
    columns = ["Feature", "Ratio without it", "AUC without it", "Reveals", "Group revealed"]
    return Table(pd.DataFrame(rows, columns=columns), caption)


def _tried(result: Alternatives) -> Iterator[Block]:
    """Yield the description of the method, and the tables of the candidates."""
    searching = result["rows"] - result["confirming_rows"]
    yield (
        f"Of the {result['rows']:,} rows, {result['confirming_rows']:,} were set aside as test "
        f"rows. Among the other {searching:,}, each candidate was measured on "
        f"{result['choosing_rows']:,} validation rows that it was not trained on, selecting the "
        "same share of people as the baseline. The best candidate has the highest smoothed ratio "
        f"among those that lose at most {result['max_loss']:g} of AUC, with a margin for sampling "
        "noise. (Smoothing counts a row near the threshold as partly selected.) The best candidate "
        f"and the baseline were then trained on all {searching:,} rows, and compared once on the "
        "test rows. The ratio compares groups, including intersections, that have at least 2% of "
        "the people."
    )
    counts = Counter(each["family"] for each in result["candidates"])
    rows = [[*named, counts[key]] for key, named in sentences.FAMILIES.items() if counts[key]]
    yield Table(pd.DataFrame(rows, columns=["Family", "What it is", "Candidates"]), "")
    everything = pd.DataFrame(map(_candidate_row, result["candidates"]))
    yield Folded("All candidates", [Table(everything, "Measured on the validation rows.")])


def _candidate_row(candidate: Candidate) -> dict[str, object]:
    return {
        "Candidate": sentences.recipe(candidate),
        "Ratio": candidate["ratio"],
        "Smoothed": candidate["smoothed_ratio"],
        "AUC": candidate["auc"],
        "Eligible": "the best" if candidate["best"] else candidate["eligible"],
    }
