"""Charts, as the numbers that the page draws. The browser sets their labels, in any script."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import ceil, floor, isfinite
from typing import Any, NamedTuple, Self

_MAX_DOTS = 30
_MOST_TICKS = 6
_LETTERS_ON_AN_AXIS = 44


class Line(NamedTuple):
    """It stops where `y` is undefined. With intervals, each of its points is marked."""

    x: Sequence[float]
    y: Sequence[float]
    low: Sequence[float] = ()
    high: Sequence[float] = ()

    @classmethod
    def of(cls, x: Sequence[float], estimates: Sequence[Mapping[str, Any]]) -> Self:
        return cls(x, *([each[key] for each in estimates] for key in ("value", "low", "high")))


class Axis(NamedTuple):
    title: str
    low: float
    high: float
    ticks: Mapping[float, str]

    @classmethod
    def of(cls, title: str, values: Iterable[float], form: str = ".0%", finest: int = -2) -> Self:
        """One with round ticks, at least 10 to the `finest` apart, which spans the values."""
        known = [value for value in values if isfinite(value)] or [0, 1]
        steps = (base * 10**power for power in range(finest, 9) for base in (1, 2, 5))
        step = next(each for each in steps if max(known) - min(known) <= _MOST_TICKS * each)
        first = floor(min(known) / step)
        places = [step * i for i in range(first, max(ceil(max(known) / step), first + 1) + 1)]
        return cls(title, places[0], places[-1], {place: format(place, form) for place in places})

    @classmethod
    def labelled(cls, title: str, labels: Sequence[str]) -> Self:
        """One for the places 0, 1 and so on, with as many of their labels as fit."""
        short = [label if len(label) <= 16 else f"{label[:15]}…" for label in labels]
        every = ceil(len(short) * (max(map(len, short)) + 2) / _LETTERS_ON_AN_AXIS)
        return cls(title, -0.5, len(short) - 0.5, dict(list(enumerate(short))[::every]))

    def share(self, value: float) -> float:
        """How far along it a value lies. One that lies beyond is drawn at the end."""
        return min(max((value - self.low) / (self.high - self.low), 0), 1)


class Point(NamedTuple):
    x: float
    y: float
    kind: int
    """Its place among the names of the charts, which sets its colour and shape."""
    label: str
    ringed: bool = False


class Chart(NamedTuple):
    lines: Sequence[Line]
    x: Axis
    y: Axis
    guide: Line = Line((), ())
    """A dashed line to compare with."""
    points: Sequence[Point] = ()

    def stretches(self, line: Line) -> Iterator[list[tuple[float, float]]]:
        """Its unbroken parts, as shares of the two axes."""
        part: list[tuple[float, float]] = []
        for x, y in zip(line.x, line.y, strict=True):
            if isfinite(y):
                part.append((self.x.share(x), self.y.share(y)))
            else:
                yield part
                part = []
        yield part

    def marks(self, line: Line) -> Iterator[tuple[float, ...]]:
        """Each marked point and the ends of its interval, likewise."""
        for x, y, low, high in zip(line.x, line.y, line.low, line.high, strict=False):
            if isfinite(y):
                ends = low if isfinite(low) else self.y.low, high if isfinite(high) else self.y.high
                yield self.x.share(x), *map(self.y.share, (y, *ends))


class Dot(NamedTuple):
    label: str
    value: float
    low: float
    high: float
    ring: float | None = None
    """A second value."""
    marked: bool = False


class Dots(NamedTuple):
    """A plot of shares with intervals. The browser sets its labels, in any script."""

    rows: Sequence[Dot]
    caption: str
    line: float | None = None

    @property
    def axis(self) -> Axis:
        ends = (end for row in self.rows for end in (row.low, row.high, row.ring, self.line))
        return Axis.of("", [end for end in ends if end is not None])


class Charts(NamedTuple):
    """Charts side by side. `names` are those of the lines, or kinds of point, in each of them."""

    charts: Sequence[Chart]
    names: Sequence[str]
    caption: str


def largest_groups(groups: Sequence[Any], first: Sequence[Any] = ()) -> tuple[list[Any], str]:
    """As many groups as a chart has room for, and a remark for its caption if that is not all.

    Those whose `values` are among `first` are kept, however small.
    """
    filled = [group for group in groups if group["n"]]
    filled.sort(key=lambda group: (group["values"] not in first, -group["n"]))
    remark = f" Only {_MAX_DOTS} groups are shown." if len(filled) > _MAX_DOTS else ""
    return filled[:_MAX_DOTS], remark
