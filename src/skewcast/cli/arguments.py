"""The commands' arguments and their help.

An option that is not given is None, so that its default stands once: in the function that takes it.
"""

from argparse import Action, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from skewcast import __version__
from skewcast._utils.errors import SkewcastError
from skewcast.measures.criteria import PARITIES, THRESHOLD_RATES
from skewcast.pipeline.registry import STUDIES

_SEVERAL: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
_PAIRS: dict[str, Any] = {"nargs": "+", "metavar": "COL=VALUE"}


def parser() -> ArgumentParser:
    main = ArgumentParser(
        prog="skewcast",
        description="Forecast, audit and reduce unfairness across intersecting protected groups.",
        epilog="`skewcast COMMAND --help` explains a command.",
    )
    main.add_argument("--version", action="version", version=f"skewcast {__version__}")
    commands = main.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> ArgumentParser:
        description = f"{summary[0].upper()}{summary[1:]}."
        added = commands.add_parser(name, help=summary, description=description, allow_abbrev=False)
        added.register("action", None, _Store)
        return added

    _balance(command("balance", "measure how evenly a file's rows are spread over its groups"))
    _forecast(command("forecast", "forecast, from a training file, how unfair a model will be"))
    _audit(command("audit", "find the groups that decisions leave worse off, beyond chance"))
    _mitigate(command("mitigate", "even out the groups' decisions, with a threshold for each"))
    text = "search for a model with less disparity, one threshold and about the same AUC"
    _alternatives(command("alternatives", text))
    _predict(command("predict", "apply a saved model or saved thresholds to a new file"))
    _init(command("init", "write the config of a study on your own file"))
    _run(command("run", "run the studies that this folder's config.yaml sets, or the two papers"))
    pack = command("pack", "pack a folder's stored results into one small archive")
    unpack = command("unpack", "unpack an archive, for `skewcast run figures` to redraw")
    text = "the study's folder (default: this one)"
    for add in (pack.add_argument, unpack.add_argument):
        add("archive", metavar="ZIP", type=Path, help="the archive")
        add("folder", metavar="DIR", type=Path, nargs="?", default=Path(), help=text)
    return main


def _balance(command: ArgumentParser) -> None:
    _tool(command)
    command.add_argument("--target", metavar="COL", help="also split each group by this outcome")
    _counting(command)
    _reading(command)


def _audit(command: ArgumentParser) -> None:
    _tool(command)
    add = command.add_argument
    either = command.add_mutually_exclusive_group().add_argument
    text = "the column of decisions, or of scores; with --target, scores get AUC and calibration"
    either("--prediction", metavar="COL", help=text)
    either("--score", metavar="COL", help="the same as --prediction")
    text = "for a table of counts: how many of each row's people were selected; needs --count"
    either("--selected", metavar="COL", help=text)
    text = "a score from T up is a positive decision; with 'median', one above the median"
    add("--threshold", type=_number_or("median"), metavar="T", help=text)
    text = "in place of a threshold, the share of people who get the favourable decision"
    add("--share", type=float, help=text)
    _rate(add, "for the headline and for --fail-below")
    add("--full", action="store_true", help="print every table, and not only the summary")
    _target(command)
    _counting(command)
    add = command.add_argument_group("comparing").add_argument
    text = "the group to compare the others with (default: the best-off large one)"
    add("--reference", type=_pair, action=_ByColumn, help=text, **_PAIRS)
    add("--within", metavar="COL", help="compare only people with the same value, such as a job")
    text = "audit each period, and test what changed: dates, years, or labels such as 2024-Q1"
    add("--period", metavar="COL", help=text)
    text = "the periods from the first to the last, if their labels do not tell"
    add("--period-order", metavar="LABEL", help=text, **_SEVERAL)
    add("--date-format", metavar="FORMAT", help="how the dates are written, such as %%d/%%m/%%y")
    add("--compare", metavar="COL", help="another model's decisions, or its scores to cut alike")
    add("--alpha", type=float, help="the chance of flagging fair decisions (default: 0.05)")
    add("--seed", type=int, help="for the random draws of the tests (default: 0)")
    add = command.add_argument_group("a summary for New York City's Local Law 144").add_argument
    add("--summary", metavar="OUT", type=Path, help="write it, as a page to print")
    text = "the employer, tool, auditor, dates and source of the data that it is to state"
    add("--about", metavar="YAML", type=Path, help=text)
    add = command.add_argument_group("exit with 1, to stop a pipeline").add_argument
    add("--fail-on-flag", action="store_true", help="if a gap is flagged, or the model is constant")
    text = "if a group with at least 2%% of the people has an impact ratio below this"
    add("--fail-below", type=float, metavar="RATIO", help=text)
    _reading(command)


def _forecast(command: ArgumentParser) -> None:
    _training(command)
    add = command.add_argument
    either = command.add_mutually_exclusive_group().add_argument
    text = (
        "a probability, or base_rate: the share of positives (default: your --model decides, and "
        "a --classifier is cut at 0.5, or at base_rate if one outcome is rare)"
    )
    either("--threshold", type=_number_or("base_rate"), metavar="T", help=text)
    either("--share", type=float, help="the share of people who get the favourable decision")
    text = "the size of the test set that you will audit (default: 3/7 of the file's rows)"
    add("--test-rows", type=int, metavar="N", help=text)
    text = "the largest mean gap between two groups' rates that you accept (default: 0.1)"
    add("--tolerance", type=float, metavar="GAP", help=text)
    add("--seed", type=int, help="for the folds and the random draws (default: 0)")
    _reading(command)


def _mitigate(command: ArgumentParser) -> None:
    _tool(command)
    add = command.add_argument
    add("--score", metavar="COL", help="the model's scores, higher for the positive label")
    _output(command)
    _target(command)
    text = "the lowest ratio to allow between two groups' rates of a decision (default: 0.9)"
    add("--min-ratio", type=float, metavar="RATIO", help=text)
    _rate(add, "to even out", THRESHOLD_RATES)
    text = "the threshold that you use today; the new ones will select as many people"
    add("--threshold", type=float, metavar="T", help=text)
    either = command.add_mutually_exclusive_group().add_argument
    either("--share", type=float, help="the share of people who get the favourable decision")
    text = "predict the positive label from this chance of it up"
    either("--cost", type=float, metavar="P", help=text)
    text = "where to save the thresholds (default: beside the output)"
    add("--save", metavar="JSON", type=Path, help=text)
    add("--apply", metavar="JSON", type=Path, help="use these saved thresholds, and set none")
    add("--seed", type=int, help="for choosing the held-out rows (default: 0)")
    _reading(command)


def _alternatives(command: ArgumentParser) -> None:
    _training(command)
    add = command.add_argument_group("the search").add_argument
    text = "the share of people who get the favourable decision (default: the classifier's own)"
    add("--share", type=float, help=text)
    text = "in place of a share, the score from which your model gives the positive label"
    add("--threshold", type=float, metavar="T", help=text)
    add("--max-loss", type=float, metavar="AUC", help="how much AUC may be lost (default: 0.01)")
    _rate(add, "to even out")
    text = "the control group, to which the others' ratios are raised (default: the highest)"
    add("--reference", type=_pair, action=_ByColumn, help=text, **_PAIRS)
    add("--fixed", metavar="COL", help="columns that are never dropped", **_SEVERAL)
    add("--save", metavar="MODEL", type=Path, help="write the model that is kept, as a pickle")
    add("--cores", type=_cores, metavar="N", help="how many cores to use, or all (default: 1)")
    add("--seed", type=int, help="for splitting the rows, and the classifier (default: 0)")
    _reading(command)


def _predict(command: ArgumentParser) -> None:
    text = "a pickled model, or the thresholds that mitigate saved"
    command.add_argument("apply", metavar="MODEL", type=Path, help=text)
    command.add_argument("file", metavar="FILE", type=Path, help="the rows to decide on")
    text = "give the positive label from this score up (default: the model's own decisions)"
    command.add_argument("--threshold", type=float, metavar="T", help=text)
    _output(command)
    _reading(command)


def _rate(add: Callable[..., Action], purpose: str, rates: Collection[str] = PARITIES) -> None:
    named = ", ".join(f"{rate} ({PARITIES[rate]})" for rate in rates)
    text = f"the rate of the favourable outcome {purpose}: {named} (default: the first)"
    add("--rate", choices=list(rates), metavar="RATE", help=text)


def _output(command: ArgumentParser) -> None:
    text = "where to write the rows with their new decision: .csv, .tsv, .parquet or .jsonl"
    command.add_argument("--output", required=True, metavar="OUT", type=Path, help=text)


def _init(command: ArgumentParser) -> None:
    command.add_argument("folder", metavar="DIR", type=Path, help="where to write config.yaml")
    command.add_argument(
        "--data", dest="file", required=True, metavar="FILE", type=Path, help="your table"
    )
    _groups(command)
    _target(command)
    _predictors(command)
    _reading(command)


def _run(command: ArgumentParser) -> None:
    """Only for the help: Snakemake reads the arguments."""
    command.epilog = "Any other option goes to Snakemake. `snakemake --help` lists them."
    add = command.add_argument
    text = f"{', '.join(STUDIES)}, or figures to redraw only (default: the config's studies)"
    add("target", metavar="TARGET", nargs="*", help=text)
    add("--cores", metavar="N", help="how many cores to use, or all")
    add("--dry-run", action="store_true", help="only list the jobs that would run")
    add("--configfile", metavar="FILE", help="changes to the config")
    add("--full-log", action="store_true", help="print Snakemake's log instead of progress bars")


def _tool(command: ArgumentParser) -> None:
    add = command.add_argument
    add("file", metavar="FILE", type=Path, help="CSV, Excel, Parquet and more; - is standard input")
    _groups(command)
    add = command.add_argument_group("output").add_argument
    add("--json", action="store_true", help="print JSON instead of tables")
    add("--html", metavar="OUT", type=Path, help="also write a self-contained page")


def _groups(command: ArgumentParser) -> None:
    add = command.add_argument
    text = "the columns that form the groups, such as sex and race"
    add("--protected", metavar="COL", help=text, **_SEVERAL)
    text = "cut a protected column of numbers into bands, as in age=25,45"
    add("--bands", type=_bands, action=_ByColumn, nargs="+", metavar="COL=A,B", help=text)
    text = "the column that says which rows are one person, or none (default: found from the data)"
    add("--person-id", metavar="COL", help=text)


def _target(command: ArgumentParser) -> None:
    add = command.add_argument
    add("--target", metavar="COL", help="the column of true outcomes")
    text = "the positive label (default: 1, yes or the like, or else the favourable one)"
    add("--positive", metavar="VALUE", help=text)
    text = "the label that a person would want; a verdict or a decision needs it"
    add("--favourable", "--favorable", metavar="VALUE", help=text)


def _predictors(command: ArgumentParser) -> None:
    add = command.add_argument
    add("--ignore", metavar="COL", help="columns not to learn from", **_SEVERAL)
    add("--categorical", metavar="COL", help="columns of numbers that are codes", **_SEVERAL)


def _training(command: ArgumentParser) -> None:
    _tool(command)
    _target(command)
    _predictors(command)
    text = "columns to learn from, although they are named like age or sex, or give the target away"
    command.add_argument("--allow", metavar="COL", help=text, **_SEVERAL)
    text = "the model to try: a name in scikit-learn, or an import path (default: logistic)"
    either = command.add_mutually_exclusive_group().add_argument
    either("--classifier", metavar="NAME", help=text)
    text = "your own pickled scikit-learn estimator or Pipeline, to train anew with its settings"
    either("--model", metavar="PKL", type=Path, help=text)


def _counting(command: ArgumentParser) -> None:
    add = command.add_argument_group("counting people").add_argument
    add("--count", metavar="COL", help="how many people each row stands for, or 1")
    add("--weight", metavar="COL", help="each person's sampling weight")
    add("--min-size", type=int, metavar="N", help="mark groups smaller than this (default: 10)")


def _reading(command: ArgumentParser) -> None:
    add = command.add_argument_group("describing the file once").add_argument
    add("--spec", metavar="YAML", type=Path, help="a saved description; flags override it")
    add("--save-spec", metavar="YAML", type=Path, help="save what these flags say about the file")
    add = command.add_argument_group("reading the file, where it leaves a doubt").add_argument
    add("--missing", metavar="VALUE", help="labels that stand for no value, such as NA", **_SEVERAL)
    text = "labels that are groups, although they read like no answer, such as Unknown"
    add("--keep", metavar="VALUE", help=text, **_SEVERAL)
    text = "what a blank stands for in a column, as in hired=no"
    add("--blank", type=_pair, action=_ByColumn, help=text, **_PAIRS)
    text = "merge a column's labels, as in: sex F=Female M=Male; give it again for another column"
    add("--relabel", nargs="+", action=_Relabel, metavar=("COL OLD=NEW", "OLD=NEW"), help=text)
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--encoding", metavar="NAME", help="the encoding of the text, such as cp1250")
    add("--separator", metavar="CHAR", help="between cells: one character, or 'tab' or 'space'")
    add("--names", nargs="+", metavar="COL", help="the columns of a file without a header")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark: . or ,")


class _Store(Action):
    """A second column or label would silently take the place of the first."""

    def __call__(self, _: ArgumentParser, options: Namespace, value: Any, *__: Any) -> None:
        earlier = getattr(options, self.dest)
        if self.metavar in ("COL", "VALUE") and earlier not in (None, value):
            raise SkewcastError(
                f"{' or '.join(self.option_strings)} can be given once, and is given as "
                f"{earlier!r} and as {value!r}. Keep one."
            )
        setattr(options, self.dest, value)


class _ByColumn(Action):
    """Gathers pairs of a column and a value in a dict."""

    def __call__(self, _: ArgumentParser, options: Namespace, pairs: Any, *__: Any) -> None:
        gathered = getattr(options, self.dest) or {}
        for name, value in pairs:
            if name in gathered:
                raise SkewcastError(f"--{self.dest} names {name!r} twice. Name it once.")
            gathered[name] = value
        setattr(options, self.dest, gathered)


class _Relabel(Action):
    def __call__(self, _: ArgumentParser, options: Namespace, words: Any, *__: Any) -> None:
        name, *pairs = words
        options.relabel = options.relabel or {}
        labels = options.relabel.setdefault(name, {})
        for old, _equals, new in (pair.rpartition("=") for pair in pairs or [""]):
            if not (old and new.strip()) or labels.setdefault(old, new) != new:
                raise SkewcastError(
                    "--relabel takes a column, and then each label once with its new spelling, as "
                    "in --relabel sex F=Female M=Male."
                )


def _pair(text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    if not (name and value):
        raise ArgumentTypeError(f"{text!r} is not a column and a value, such as sex=male")
    return name, value


def _number_or(word: str) -> Callable[[str], float | str]:
    def threshold(text: str) -> float | str:
        return word if text == word else float(text)

    return threshold


def _cores(text: str) -> int:
    if text != "all" and not (text.isdecimal() and int(text)):
        raise ArgumentTypeError(f"{text!r} is neither a number of cores nor all")
    return -1 if text == "all" else int(text)


def _bands(text: str) -> tuple[str, list[float]]:
    name, _, edges = text.rpartition("=")
    try:
        if name:
            return name, [float(edge) for edge in edges.split(",")]
    except ValueError:
        pass
    raise ArgumentTypeError(f"{text!r} is not a column and its edges, such as age=25,45")
