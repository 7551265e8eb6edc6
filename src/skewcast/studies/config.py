"""The whole config, and the messages for a wrong one."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, reduce
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import ValidationError, model_validator
from pydantic_core import ErrorDetails

from skewcast.data.bundled import workflow_root
from skewcast.data.definition import DatasetConfig
from skewcast.errors import SkewcastError, listing
from skewcast.studies.adversarial.config import AdversarialConfig, check_attribute_sets
from skewcast.studies.alternatives.config import AlternativesConfig
from skewcast.studies.backtest.config import BacktestConfig
from skewcast.studies.figures_config import FiguresConfig
from skewcast.studies.imbalance.comparison.config import ComparisonConfig
from skewcast.studies.imbalance.config import ImbalanceConfig, check_imports
from skewcast.studies.imbalance.robustness.config import RobustnessConfig
from skewcast.studies.imbalance.variation import Variant
from skewcast.studies.mitigation.config import CaseConfig, MitigationConfig
from skewcast.studies.registry import STUDIES
from skewcast.validation import DistinctList, Key, Section, one_of
from skewcast.yaml_files import load_yaml

StudyName = Annotated[str, one_of(STUDIES)]
_BATCHED = {"jobs": "batched"}


class Config(Section):
    format_version: Literal[1]
    studies: DistinctList[StudyName]
    datasets: dict[Key, DatasetConfig]
    imbalance: ImbalanceConfig
    replication: dict[str, Any]
    robustness: RobustnessConfig
    comparison: ComparisonConfig
    adversarial: AdversarialConfig
    mitigation: MitigationConfig
    alternatives: AlternativesConfig
    backtest: BacktestConfig
    figures: FiguresConfig

    @model_validator(mode="after")
    def _sections_fit_their_datasets(self) -> Self:
        self.grids()
        with _under("backtest"):
            for name in self.backtest_datasets():
                self.dataset(name)
        with _under("adversarial"):
            self.adversarial.check(self.dataset(self.adversarial.dataset))
        self._check_cases("mitigation", self.mitigation.cases)
        self._check_cases("alternatives", self.alternatives.cases or [])
        with _under("alternatives.decisions"):
            for name in self.alternatives.decisions:
                self.dataset(name)
        if paper_text := self.paper_text():
            with _under("mitigation.paper_text"):
                paper_text.check(self.dataset(paper_text.dataset))
        return self

    def _check_cases(self, section: str, cases: Sequence[CaseConfig]) -> None:
        with _under(section):
            if len({case.name for case in cases}) < len(cases):
                raise ValueError("cases: lists a dataset with the same attributes more than once")
        for index, case in enumerate(cases):
            with _under(f"{section}.cases.{index}"):
                check_attribute_sets("attributes", [case.attributes], self.dataset(case.dataset))

    def dataset(self, name: str) -> DatasetConfig:
        if name not in self.datasets:
            raise ValueError(
                f"dataset: {name!r} is not under datasets. Allowed: {listing(self.datasets)}"
            )
        return self.datasets[name]

    def grids(self) -> dict[str, ImbalanceConfig]:
        """The complete settings of every grid, by its place in the config."""
        grids = {"imbalance": self.resolved_imbalance(), "replication": self.resolved_replication()}
        for section, varied in (("robustness", self.variants()), ("comparison", self.cases())):
            grids |= {_place_of(section, variant): settings for variant, settings in varied}
        return grids

    def check_imports(self) -> None:
        """Try the code that the config names. Redrawing stored results does not call for this."""
        for place, settings in self.grids().items():
            try:
                check_imports(settings)
            except ValueError as error:
                raise SkewcastError(f"The config is not valid:\n  {place}.{error}") from None

    def resolved_imbalance(self) -> ImbalanceConfig:
        with _under("imbalance"):
            return self.imbalance.resolved(self.dataset(self.imbalance.dataset))

    def resolved_replication(self) -> ImbalanceConfig:
        """The bundled `imbalance` section with this config's seeds, and `replication`'s changes."""
        followed = self.imbalance.model_dump(include={"seeds", "control_seeds"})
        with _under("replication"):
            return self._varied(_bundled_imbalance() | followed, [self.replication, _BATCHED])

    def plain_credit_study(self, seeds: int) -> ImbalanceConfig:
        return self._varied(_bundled_imbalance() | {"seeds": seeds}, [])

    def backtest_datasets(self) -> list[str]:
        own = [name for name, dataset in self.datasets.items() if dataset.bundled is None]
        return self.backtest.datasets or own or list(self.datasets)

    def default_studies(self) -> list[str]:
        """A study on other data leaves the replication of the paper's tables out."""
        on_credit = self.datasets[self.imbalance.dataset].bundled == "credit"
        wanted = on_credit or "imbalance" not in self.studies
        return [study for study in self.studies if study != "replication" or wanted]

    def variants(self) -> list[tuple[Variant, ImbalanceConfig]]:
        """Each robustness variant with its complete settings. Their grids are always batched."""
        base = self.imbalance.model_dump() | {"seeds": self.robustness.seeds}
        listed = self.robustness.all_variants()
        batched = (each._replace(changes=[*each.changes, _BATCHED]) for each in listed)
        return self._all_varied("robustness", base, batched)

    def cases(self) -> list[tuple[Variant, ImbalanceConfig]]:
        """Each case of the comparison with its complete settings."""
        listed = (case.variant() for case in self.comparison.cases)
        if not (cases := self._all_varied("comparison", self.imbalance.model_dump(), listed)):
            raise ValueError("comparison.cases: all are only_for_credit, and the data is other")
        return cases

    def _all_varied(
        self, section: str, base: dict[str, Any], variants: Iterable[Variant]
    ) -> list[tuple[Variant, ImbalanceConfig]]:
        on_credit = self.datasets[self.imbalance.dataset].bundled == "credit"
        varied = []
        for variant in variants:
            if on_credit or not variant.only_for_credit:
                with _under(_place_of(section, variant)):
                    varied.append((variant, self._varied(base, variant.changes)))
        return varied

    def _varied(self, base: dict[str, Any], changes: list[dict[str, Any]]) -> ImbalanceConfig:
        try:
            changed = ImbalanceConfig(**reduce(_vary, changes, base))
        except ValidationError as error:
            raise ValueError(_describe(error.errors()[0])) from None
        return changed.resolved(self.dataset(changed.dataset))

    def paper_text(self) -> AdversarialConfig | None:
        """The one run of the paper's printed settings, as an adversarial study."""
        if not (run := self.mitigation.paper_text):
            return None
        return AdversarialConfig(
            dataset=run.dataset,
            preset="paper_text",
            optimize=[run.attributes],
            measure=[run.attributes],
            experiments=[run.schedule],
            repeats=1,
            iterations=run.iterations,
            adversary_weight=None,
            tune_surrogate=False,
            seed=self.mitigation.seed,
            risk_score=self.adversarial.risk_score,
        )


@cache
def _bundled_imbalance() -> dict[str, Any]:
    return dict(read_yaml(workflow_root() / "config.yaml")["imbalance"])


def _place_of(section: str, variant: Variant) -> str:
    return f"{section}, in {variant.name!r}: imbalance"


def _vary(settings: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """A variant inherits neither another class's parameters, nor another dataset's columns."""
    for key in ("classifier", "sampler"):
        if isinstance(changes.get(key), dict) and "name" in changes[key]:
            settings = {**settings, key: {**settings[key], "parameters": {}}}
    if changes.get("dataset", settings["dataset"]) != settings["dataset"]:
        general = [each for each in settings["distributions"] if isinstance(each, str)]
        reset: dict[str, Any] = {"predictors": None, "further_attributes": []}
        settings = {**settings, **reset, "distributions": general or ["balance"]}
    return overlay(settings, changes)


@contextmanager
def _under(section: str) -> Iterator[None]:
    """Complete the key that a check's message starts with."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{section}.{error}") from error


def load_config(defaults: Path, local: Path, overrides: Mapping[str, Any]) -> Config:
    """The bundled defaults, then the working folder's config, then the command line's."""
    settings = read_yaml(defaults)
    if local.is_file():
        settings = overlay(settings, read_yaml(local))
    return validate(overlay(settings, overrides))


def validate(settings: Mapping[str, Any]) -> Config:
    try:
        return Config.model_validate(settings)
    except ValidationError as error:
        problems = "\n".join(
            f"  {_describe(problem)}{_case_of(problem, settings)}" for problem in error.errors()
        )
        raise SkewcastError(f"The config is not valid:\n{problems}") from None


def read_yaml(path: str | Path) -> dict[str, Any]:
    settings = load_yaml(path)
    if not isinstance(settings, dict):
        raise SkewcastError(f"The config {path} must be a mapping of keys to values.")
    return settings


def overlay(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Merge as `--configfile` does: mappings key by key, while all else is replaced."""
    merged = dict(base)
    for key, value in changes.items():
        both_mappings = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = overlay(base[key], value) if both_mappings else value
    return merged


def _describe(problem: ErrorDetails) -> str:
    path = [str(part) for part in problem["loc"]]
    message = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if problem["type"] == "unknown_key":
        path.append(problem["ctx"]["key"])
    elif not isinstance(problem["input"], dict):
        message += f" (got {problem['input']!r})"
    return f"{'.'.join(path)}: {message}" if path else message


def _case_of(problem: ErrorDetails, settings: Mapping[str, Any]) -> str:
    """People know a case by its name, and not by its place in the list."""
    match problem["loc"]:
        case ("comparison", "cases", int(place), *_):
            case = settings["comparison"]["cases"][place]
            if isinstance(case, dict) and "name" in case:
                return f", in the case {case['name']!r}"
    return ""
