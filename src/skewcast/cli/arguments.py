"""The commands' arguments and their help.

An option that is not given is None, so that its default is defined in one place only: the function
that receives it.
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
_SHARE = "the share of people who get the favourable decision, from 0 to 1"

_COMMANDS = {
    "balance": (
        "measure how evenly a file's rows are spread over its groups",
        "Measure how equal the sizes of the protected groups are, for each protected column and "
        "each intersection of columns. Every measure is 1 if all groups have the same size. No "
        "model is trained.",
    ),
    "forecast": (
        "forecast from a training file how unfair a model will be",
        "Forecast the gaps between groups that an audit will find in a model trained on this file. "
        "The command trains the classifier and measures its out-of-fold predictions. It also "
        "estimates whether small groups are harmed by being small, and which remedy would help.",
    ),
    "audit": (
        "find the groups that a model's decisions leave worse off",
        "Compare the decisions or scores in a file across the protected groups and their "
        "intersections, and flag the gaps that are too large to be sampling noise. If you name the "
        "true outcomes with --target, the audit also compares error rates.",
    ),
    "mitigate": (
        "even out the groups' decisions with a threshold for each group",
        "Set a threshold on a model's scores for each group, so that all groups get the favourable "
        "decision at about the same rate. The command writes the rows with their new decisions, "
        "and saves the thresholds for use on new files. Deciding by group is unlawful in some "
        "settings, so check the law first.",
    ),
    "alternatives": (
        "search for a model with less disparity and about the same AUC",
        "Train your classifier as a baseline, and search for another model that selects the same "
        "share of people with less disparity and about the same AUC. That model has one threshold "
        "for everyone. It is kept only if its gain is confirmed on a third of the rows that took "
        "no part in the search.",
    ),
    "predict": (
        "apply a saved model or saved thresholds to a new file",
        "Apply a saved model or saved thresholds to a new file. The output has the file's rows "
        "unchanged, with a column of decisions and, for a model that gives scores, a column of "
        "scores. Loading a pickle can run any code, so use only models that you trust.",
    ),
    "init": (
        "set up a study of your own file",
        "Check that your file suits the studies, and write a config.yaml for it in a folder. No "
        "existing config is overwritten. You can then start the studies in that folder with "
        "`skewcast run --cores 2`.",
    ),
    "run": (
        "run the studies in this folder's config.yaml, or those of the two papers",
        "Run the studies that this folder's config.yaml asks for, with Snakemake. Without a "
        "config, the command runs the studies of the two papers that skewcast reproduces. An "
        "interrupted run resumes where it stopped.",
    ),
    "pack": (
        "pack a folder's stored results into one small archive",
        "Pack the stored results of a folder's studies, with their config, into one small archive "
        "that you can share. The archive holds counts, and no row of any dataset.",
    ),
    "unpack": (
        "unpack an archive of stored results",
        "Check an archive that `skewcast pack` made, and unpack it without overwriting any file. "
        "You can then redraw its figures with `skewcast run figures --cores 2`.",
    ),
}
"""Each command's line in the list of commands, and the description in its own help."""


def parser() -> ArgumentParser:
    """Return the parser of the `skewcast` command, with a subparser for each command."""
    main = ArgumentParser(
        prog="skewcast",
        description="Forecast, audit and reduce unfairness across intersecting protected groups.",
        epilog="Run `skewcast COMMAND --help` to see what a command does, and its options.",
    )
    main.add_argument("--version", action="version", version=f"skewcast {__version__}")
    commands = main.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str) -> ArgumentParser:
        summary, description = _COMMANDS[name]
        added = commands.add_parser(name, help=summary, description=description, allow_abbrev=False)
        added.register("action", None, _Store)
        return added

    _balance(command("balance"))
    _forecast(command("forecast"))
    _audit(command("audit"))
    _mitigate(command("mitigate"))
    _alternatives(command("alternatives"))
    _predict(command("predict"))
    _init(command("init"))
    _run(command("run"))
    _archive(command("pack"), "the archive to write, which must not exist yet")
    _archive(command("unpack"), "the archive to read")
    return main


def _balance(command: ArgumentParser) -> None:
    _tool(command)
    text = "a column of outcomes with two labels, to measure each group split by outcome as well"
    command.add_argument("--target", metavar="COL", help=text)
    _counting(command)
    _reading(command)


def _audit(command: ArgumentParser) -> None:
    _tool(command)
    add = command.add_argument
    either = command.add_mutually_exclusive_group().add_argument
    text = (
        "the column of decisions or scores to audit; with --target, scores also get each group's "
        "AUC and calibration"
    )
    either("--prediction", metavar="COL", help=text)
    either("--score", metavar="COL", help="another name for --prediction")
    text = "in a table of counts, the column with the number of people selected; needs --count"
    either("--selected", metavar="COL", help=text)
    text = (
        "turn scores into decisions: a score of T or more is positive, or with 'median', a score "
        "above the median"
    )
    add("--threshold", type=_number_or("median"), metavar="T", help=text)
    add("--share", type=float, help=f"instead of --threshold, {_SHARE}")
    _rate(add, "that the headline and --fail-below are about")
    add("--full", action="store_true", help="print every table (default: only the summary)")
    _target(command)
    _counting(command)
    add = command.add_argument_group("comparisons").add_argument
    text = (
        "the group to compare the others with, as in sex=male (default: the best-off large group)"
    )
    add("--reference", type=_pair, action=_ByColumn, help=text, **_PAIRS)
    text = "compare only people who have the same value in this column, such as the same job"
    add("--within", metavar="COL", help=text)
    text = (
        "a column of dates, years or labels such as 2024-Q1, to audit each period and test what "
        "changed"
    )
    add("--period", metavar="COL", help=text)
    text = "the periods from first to last (default: the order that their labels imply)"
    add("--period-order", metavar="LABEL", help=text, **_SEVERAL)
    text = "how the dates are written, such as %%d/%%m/%%y (default: detected)"
    add("--date-format", metavar="FORMAT", help=text)
    text = (
        "a column with another model's decisions or scores; scores get the threshold that selects "
        "the same share of people"
    )
    add("--compare", metavar="COL", help=text)
    text = "the probability of flagging anything at all if the decisions are fair (default: 0.05)"
    add("--alpha", type=float, help=text)
    add("--seed", type=int, help="the seed for the tests' random draws (default: 0)")
    add = command.add_argument_group("a summary for New York City's Local Law 144").add_argument
    add("--summary", metavar="OUT", type=Path, help="write the summary to this HTML file, to print")
    text = "a file that gives the summary's employer, tool, auditor, dates and source of the data"
    add("--about", metavar="YAML", type=Path, help=text)
    add = command.add_argument_group("stopping a pipeline with exit code 1").add_argument
    text = "fail if a gap is flagged, the model is constant, or no groups can be compared"
    add("--fail-on-flag", action="store_true", help=text)
    text = "fail if a group with at least 2%% of the people has an impact ratio below RATIO"
    add("--fail-below", type=float, metavar="RATIO", help=text)
    _reading(command)


def _forecast(command: ArgumentParser) -> None:
    _training(command)
    add = command.add_argument
    either = command.add_mutually_exclusive_group().add_argument
    text = (
        "the probability above which a prediction is positive, or 'base_rate' to use the share of "
        "positives (default: a --model decides by itself, and a --classifier uses 0.5, or "
        "base_rate if one outcome is rare)"
    )
    either("--threshold", type=_number_or("base_rate"), metavar="T", help=text)
    either("--share", type=float, help=f"instead of --threshold, {_SHARE}")
    text = "the size of the test set that you will audit (default: 3/7 of the file's rows)"
    add("--test-rows", type=int, metavar="N", help=text)
    text = "the largest mean gap between two groups' rates that you accept (default: 0.1)"
    add("--tolerance", type=float, metavar="GAP", help=text)
    add("--seed", type=int, help="the seed for the folds and the random draws (default: 0)")
    _reading(command)


def _mitigate(command: ArgumentParser) -> None:
    _tool(command)
    add = command.add_argument
    text = "the column of the model's scores, where a higher score points to the positive label"
    add("--score", metavar="COL", help=text)
    _output(command)
    _target(command)
    text = "the lowest ratio to allow between two groups' rates of a decision (default: 0.9)"
    add("--min-ratio", type=float, metavar="RATIO", help=text)
    _rate(add, "to even out", THRESHOLD_RATES)
    text = "the threshold that you use today; the new thresholds will select as many people"
    add("--threshold", type=float, metavar="T", help=text)
    either = command.add_mutually_exclusive_group().add_argument
    either("--share", type=float, help=_SHARE)
    text = (
        "instead of --share, the probability from which to predict the positive label (default: "
        "0.5, or the share of positives if one outcome is rare)"
    )
    either("--cost", type=float, metavar="P", help=text)
    text = "the file to save the thresholds in (default: named like OUT, ending .thresholds.json)"
    add("--save", metavar="JSON", type=Path, help=text)
    text = "apply the thresholds saved in this file, instead of setting new ones"
    add("--apply", metavar="JSON", type=Path, help=text)
    add("--seed", type=int, help="the seed for choosing the held-out rows (default: 0)")
    _reading(command)


def _alternatives(command: ArgumentParser) -> None:
    _training(command)
    add = command.add_argument_group("the search").add_argument
    add("--share", type=float, help=f"{_SHARE} (default: the share that the classifier selects)")
    text = "instead of --share, the score from which the baseline gives the positive label"
    add("--threshold", type=float, metavar="T", help=text)
    text = "the most AUC that an alternative may lose (default: 0.01)"
    add("--max-loss", type=float, metavar="AUC", help=text)
    _rate(add, "to even out")
    text = (
        "the group to compare the others with, as in sex=male (default: the group with the highest "
        "rate)"
    )
    add("--reference", type=_pair, action=_ByColumn, help=text, **_PAIRS)
    add("--fixed", metavar="COL", help="columns that the search must not drop", **_SEVERAL)
    add("--save", metavar="MODEL", type=Path, help="pickle the model that is kept to this file")
    text = "the number of cores to use, or 'all'; the result is the same (default: 1)"
    add("--cores", type=_cores, metavar="N", help=text)
    add(
        "--seed",
        type=int,
        help="the seed for the split and the classifier (default: 0)",
    )
    _reading(command)


def _predict(command: ArgumentParser) -> None:
    text = "a pickled model, or a JSON file of thresholds that `skewcast mitigate` saved"
    command.add_argument("apply", metavar="MODEL", type=Path, help=text)
    command.add_argument("file", metavar="FILE", type=Path, help="the table of rows to decide on")
    text = "give the positive label to scores of T or more (default: the model's own decisions)"
    command.add_argument("--threshold", type=float, metavar="T", help=text)
    _output(command)
    _reading(command)


def _rate(add: Callable[..., Action], purpose: str, rates: Collection[str] = PARITIES) -> None:
    named = ", ".join(f"{rate} for {PARITIES[rate]}" for rate in rates)
    text = f"the rate of the favourable outcome {purpose}: {named} (default: selection_rate)"
    add("--rate", choices=list(rates), metavar="RATE", help=text)


def _output(command: ArgumentParser) -> None:
    text = "the file to write the rows and their new decisions to: .csv, .tsv, .parquet or .jsonl"
    command.add_argument("--output", required=True, metavar="OUT", type=Path, help=text)


def _init(command: ArgumentParser) -> None:
    add = command.add_argument
    add("folder", metavar="DIR", type=Path, help="the folder to write config.yaml in")
    text = "the table to study, with one row for each person or case"
    add("--data", dest="file", required=True, metavar="FILE", type=Path, help=text)
    _groups(command)
    _target(command)
    _predictors(command)
    _reading(command)


def _run(command: ArgumentParser) -> None:
    """Add the arguments of `run` for its help only, since Snakemake is what parses them."""
    command.epilog = "Any other option is passed to Snakemake. `snakemake --help` lists them."
    add = command.add_argument
    text = (
        f"the studies to run, out of {', '.join(STUDIES)}; or 'figures' to only redraw stored "
        "results (default: the studies that the config lists)"
    )
    add("target", metavar="TARGET", nargs="*", help=text)
    add("--cores", metavar="N", help="the number of cores to use, or 'all'; a real run needs it")
    add("--dry-run", action="store_true", help="list the jobs that would run, and run none")
    add("--configfile", metavar="FILE", help="a YAML file of settings that override the config")
    add("--full-log", action="store_true", help="print Snakemake's log instead of progress bars")


def _archive(command: ArgumentParser, about_the_archive: str) -> None:
    add = command.add_argument
    add("archive", metavar="ZIP", type=Path, help=about_the_archive)
    text = "the study's folder (default: the current folder)"
    add("folder", metavar="DIR", type=Path, nargs="?", default=Path(), help=text)


def _tool(command: ArgumentParser) -> None:
    """Add the arguments of every command that reads a table and prints a report."""
    text = "the table to read, such as a CSV, Excel or Parquet file, or - for standard input"
    command.add_argument("file", metavar="FILE", type=Path, help=text)
    _groups(command)
    add = command.add_argument_group("output").add_argument
    add("--json", action="store_true", help="print the report as JSON instead of text")
    text = "also write the report to this file, as a self-contained web page"
    add("--html", metavar="OUT", type=Path, help=text)


def _groups(command: ArgumentParser) -> None:
    add = command.add_argument
    text = "the protected columns that form the groups, such as sex and race"
    add("--protected", metavar="COL", help=text, **_SEVERAL)
    text = (
        "divide a numeric protected column into bands at these edges, as in age=25,45; a band "
        "includes its lower edge"
    )
    add("--bands", type=_bands, action=_ByColumn, nargs="+", metavar="COL=A,B", help=text)
    text = (
        "the column that identifies a person who has several rows, or 'none' if every row is a "
        "different person (default: detected)"
    )
    add("--person-id", metavar="COL", help=text)


def _target(command: ArgumentParser) -> None:
    add = command.add_argument
    add("--target", metavar="COL", help="the column of true outcomes")
    text = "the positive label (default: a label such as 1 or yes, or else the favourable label)"
    add("--positive", metavar="VALUE", help=text)
    text = (
        "the label that a person would want, such as hired; needed to say who is worse off, or to "
        "make decisions"
    )
    add("--favourable", "--favorable", metavar="VALUE", help=text)


def _predictors(command: ArgumentParser) -> None:
    add = command.add_argument
    add("--ignore", metavar="COL", help="columns not to use as predictors", **_SEVERAL)
    text = "numeric columns to treat as categories, because their numbers are codes"
    add("--categorical", metavar="COL", help=text, **_SEVERAL)


def _training(command: ArgumentParser) -> None:
    """Add the arguments of every command that trains a model and prints a report."""
    _tool(command)
    _target(command)
    _predictors(command)
    text = (
        "columns to use as predictors although they are named like a protected attribute, such as "
        "age, or give the target away (default: such columns are refused)"
    )
    command.add_argument("--allow", metavar="COL", help=text, **_SEVERAL)
    either = command.add_mutually_exclusive_group().add_argument
    text = (
        "the classifier to train: the name of a scikit-learn classifier, or an import path "
        "(default: logistic)"
    )
    either("--classifier", metavar="NAME", help=text)
    text = "your own pickled scikit-learn estimator or Pipeline, which is cloned and trained again"
    either("--model", metavar="PKL", type=Path, help=text)


def _counting(command: ArgumentParser) -> None:
    add = command.add_argument_group("counting people").add_argument
    text = (
        "in a table of counts, the column with each row's number of people; or 1, to confirm that "
        "each row is one person"
    )
    add("--count", metavar="COL", help=text)
    add("--weight", metavar="COL", help="the column of sampling weights (default: equal weights)")
    text = "mark groups of fewer than N people as too small (default: 10)"
    add("--min-size", type=int, metavar="N", help=text)


def _reading(command: ArgumentParser) -> None:
    """Add the arguments that describe a file, and say how to read it."""
    add = command.add_argument_group("describing the file once").add_argument
    text = "read a saved description of the file; any flags that you give override it"
    add("--spec", metavar="YAML", type=Path, help=text)
    text = "save what these flags say about the file, for later use with --spec"
    add("--save-spec", metavar="YAML", type=Path, help=text)
    add = command.add_argument_group("reading the file").add_argument
    text = "texts that stand for a missing value, such as NA; a blank cell is missing too"
    add("--missing", metavar="VALUE", help=text, **_SEVERAL)
    text = "categories to keep as groups although they look like a missing answer, such as Unknown"
    add("--keep", metavar="VALUE", help=text, **_SEVERAL)
    text = "the value that a column's blank cells stand for, as in hired=no"
    add("--blank", type=_pair, action=_ByColumn, help=text, **_PAIRS)
    text = (
        "rename or merge a column's values, as in --relabel sex F=Female M=Male; repeat the flag "
        "for another column"
    )
    add("--relabel", nargs="+", action=_Relabel, metavar=("COL OLD=NEW", "OLD=NEW"), help=text)
    text = "the sheet of a workbook to read (default: the one with the columns that you name)"
    add("--sheet", metavar="NAME", help=text)
    text = "the encoding of a text file, such as cp1250 (default: detected)"
    add("--encoding", metavar="NAME", help=text)
    text = "the character between cells, or 'tab' or 'space' (default: detected)"
    add("--separator", metavar="CHAR", help=text)
    text = "the names of the columns, for a file without a header"
    add("--names", nargs="+", metavar="COL", help=text)
    text = "the decimal mark, '.' or ',' (default: detected)"
    add("--decimal", choices=[".", ","], metavar="MARK", help=text)


class _Store(Action):
    """Store a value, but refuse a second column or label rather than silently replace the first."""

    def __call__(self, _: ArgumentParser, options: Namespace, value: Any, *__: Any) -> None:
        earlier = getattr(options, self.dest)
        if self.metavar in ("COL", "VALUE") and earlier not in (None, value):
            raise SkewcastError(
                f"{' or '.join(self.option_strings)} can be given once, and is given as "
                f"{earlier!r} and as {value!r}. Keep one."
            )
        setattr(options, self.dest, value)


class _ByColumn(Action):
    """Collect pairs of a column and a value in a dict."""

    def __call__(self, _: ArgumentParser, options: Namespace, pairs: Any, *__: Any) -> None:
        gathered = getattr(options, self.dest) or {}
        for name, value in pairs:
            if name in gathered:
                raise SkewcastError(f"--{self.dest} names {name!r} twice. Name it once.")
            gathered[name] = value
        setattr(options, self.dest, gathered)


class _Relabel(Action):
    """Collect each use of `--relabel` in a dict that maps a column to its renamed values."""

    def __call__(self, _: ArgumentParser, options: Namespace, words: Any, *__: Any) -> None:
        name, *pairs = words
        options.relabel = options.relabel or {}
        labels = options.relabel.setdefault(name, {})
        for old, _equals, new in (pair.rpartition("=") for pair in pairs or [""]):
            if not (old and new.strip()) or labels.setdefault(old, new) != new:
                raise SkewcastError(
                    "--relabel takes a column, and then OLD=NEW once for each value to rename, as "
                    "in --relabel sex F=Female M=Male."
                )


def _pair(text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    if not (name and value):
        raise ArgumentTypeError(f"{text!r} is not a column and a value, such as sex=male")
    return name, value


def _number_or(word: str) -> Callable[[str], float | str]:
    """Return an argument type that accepts a number or this one word."""

    def threshold(text: str) -> float | str:
        return word if text == word else float(text)

    return threshold


def _cores(text: str) -> int:
    if text != "all" and not (text.isdecimal() and int(text)):
        raise ArgumentTypeError(f"{text!r} is neither a number of cores nor 'all'")
    return -1 if text == "all" else int(text)


def _bands(text: str) -> tuple[str, list[float]]:
    name, _, edges = text.rpartition("=")
    try:
        if name:
            return name, [float(edge) for edge in edges.split(",")]
    except ValueError:
        pass
    raise ArgumentTypeError(f"{text!r} is not a column and its edges, such as age=25,45")
