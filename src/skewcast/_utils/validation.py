"""The building blocks of the schemas for the config and for a dataset's definition."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic_core import ErrorDetails, PydanticCustomError

from skewcast._utils.errors import listing, suggestion

T = TypeVar("T", bound=Hashable)


class Section(BaseModel):
    """A mapping in the config. An unknown key raises an error that lists the known keys."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys_only(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                hint = suggestion(str(key), cls.model_fields)
                allowed = f"{hint} Allowed here: {', '.join(cls.model_fields)}"
                raise PydanticCustomError(
                    "unknown_key", "unknown key.{allowed}", {"key": str(key), "allowed": allowed}
                )
        return given


def distinct(values: list[T], key: str = "") -> list[T]:
    """Return the values, refusing any that is repeated. `key` starts the error's message."""
    if repeated := [value for value, count in Counter(values).items() if count > 1]:
        raise ValueError(f"{key}lists {listing(repeated)} more than once")
    return values


def _as_label(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("YAML reads yes, no, true and false as truth values; put labels in quotes")
    return str(value) if isinstance(value, int | float) else value


def _not_a_truth_value(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a whole number, not a truth value")
    return value


Label = Annotated[str, BeforeValidator(_as_label), Field(min_length=1)]
"""A column's name or a cell's value."""
Key = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")]
"""A name that becomes part of a path."""
Count = Annotated[int, Field(ge=1), BeforeValidator(_not_a_truth_value)]
Seed = Annotated[int, Field(ge=0)]
Fraction = Annotated[float, Field(gt=0, lt=1)]
DistinctList = Annotated[
    list[T], Field(min_length=1), AfterValidator(lambda values: distinct(values))
]


def one_of(names: Collection[str]) -> AfterValidator:
    """Return a validator that accepts only these names."""

    def check(name: str) -> str:
        if name not in names:
            raise ValueError(f"should be one of {listing(names)}")
        return name

    return AfterValidator(check)


@contextmanager
def under(section: str) -> Iterator[None]:
    """Put a section's name before the key with which a check's error message starts."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{section}.{error}") from error


def described(problem: ErrorDetails) -> str:
    """Return one of pydantic's errors as a line that starts with the dotted key at fault."""
    path = [str(part) for part in problem["loc"]]
    message = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if problem["type"] == "unknown_key":
        path.append(problem["ctx"]["key"])
    elif not isinstance(problem["input"], dict):
        message += f" (got {problem['input']!r})"
    return f"{'.'.join(path)}: {message}" if path else message
