"""Descriptions of the charts that a page draws as SVG.

The browser renders the labels, so they can be in any writing system.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import ceil, floor, isfinite
from typing import Any, NamedTuple, Self

_MAX_DOTS = 30
"""The most groups in a dot plot. A longer plot would be hard to take in."""
_MAX_TICKS = 6
"""The most steps between ticks that an axis needs to span its values."""
_LETTERS_ON_AN_AXIS = 44
"""The number of characters that fit along a horizontal axis."""


class Line(NamedTuple):
    """A line in a chart, which has a break wherever `y` is undefined.

    If `low` and `high` are given, each point is marked and drawn with its interval.
    """

    x: Sequence[float]
    y: Sequence[float]
    low: Sequence[float] = ()
    high: Sequence[float] = ()

    @classmethod
    def of(cls, x: Sequence[float], estimates: Sequence[Mapping[str, Any]]) -> Self:
        """Build a line from estimates that each have a `value`, a `low` and a `high`."""
        return cls(x, *([each[key] for each in estimates] for key in ("value", "low", "high")))


class Axis(NamedTuple):
    """An axis of a chart. `ticks` maps the position of each tick to its label."""

    title: str
    low: float
    high: float
    ticks: Mapping[float, str]

    @classmethod
    def of(cls, title: str, values: Iterable[float], form: str = ".0%", finest: int = -2) -> Self:
        """Build an axis that spans the values, with round ticks at least `10 ** finest` apart."""
        known = [value for value in values if isfinite(value)] or [0, 1]
        steps = (base * 10**power for power in range(finest, 9) for base in (1, 2, 5))
        step = next(each for each in steps if max(known) - min(known) <= _MAX_TICKS * each)
        first = floor(min(known) / step)
        ticks = [step * i for i in range(first, max(ceil(max(known) / step), first + 1) + 1)]
        return cls(title, ticks[0], ticks[-1], {tick: format(tick, form) for tick in ticks})

    @classmethod
    def labelled(cls, title: str, labels: Sequence[str]) -> Self:
        """Build an axis with the labels at 0, 1, 2 and so on, showing as many of them as fit."""
        short = [label if len(label) <= 16 else f"{label[:15]}…" for label in labels]
        every = ceil(len(short) * (max(map(len, short)) + 2) / _LETTERS_ON_AN_AXIS)
        return cls(title, -0.5, len(short) - 0.5, dict(list(enumerate(short))[::every]))

    def share(self, value: float) -> float:
        """Return a value's position along the axis, clipped to the range from 0 to 1."""
        return min(max((value - self.low) / (self.high - self.low), 0), 1)


class Point(NamedTuple):
    """A marker in a scatter plot."""

    x: float
    y: float
    kind: int
    """An index into `Charts.names`, which sets the marker's colour and shape."""
    label: str
    ringed: bool = False


class Chart(NamedTuple):
    """Lines and points on one pair of axes."""

    lines: Sequence[Line]
    x: Axis
    y: Axis
    guide: Line = Line((), ())
    """A dashed reference line, such as the diagonal of an ROC chart."""
    points: Sequence[Point] = ()

    def stretches(self, line: Line) -> Iterator[list[tuple[float, float]]]:
        """Yield the unbroken parts of a line, in coordinates from 0 to 1."""
        part: list[tuple[float, float]] = []
        for x, y in zip(line.x, line.y, strict=True):
            if isfinite(y):
                part.append((self.x.share(x), self.y.share(y)))
            else:
                yield part
                part = []
        yield part

    def marks(self, line: Line) -> Iterator[tuple[float, ...]]:
        """Yield each marked point of a line as (x, y, low, high), in coordinates from 0 to 1."""
        for x, y, low, high in zip(line.x, line.y, line.low, line.high, strict=False):
            if isfinite(y):
                ends = low if isfinite(low) else self.y.low, high if isfinite(high) else self.y.high
                yield self.x.share(x), *map(self.y.share, (y, *ends))


class Dot(NamedTuple):
    """One row of a dot plot: a value and its interval, highlighted if it is `marked`."""

    label: str
    value: float
    low: float
    high: float
    ring: float | None = None
    """A second value, which is drawn as a ring."""
    marked: bool = False


class Dots(NamedTuple):
    """A dot plot of percentages with intervals, and an optional dashed reference `line`."""

    rows: Sequence[Dot]
    caption: str
    line: float | None = None

    @property
    def axis(self) -> Axis:
        ends = (end for row in self.rows for end in (row.low, row.high, row.ring, self.line))
        return Axis.of("", [end for end in ends if end is not None])


class Charts(NamedTuple):
    """Charts that stand side by side and share one legend.

    `names` are the legend's entries: one for each line, or for each kind of point.
    """

    charts: Sequence[Chart]
    names: Sequence[str]
    caption: str


def largest_groups(groups: Sequence[Any], first: Sequence[Any] = ()) -> tuple[list[Any], str]:
    """Return the largest groups that fit in a chart, and a remark for its caption.

    The remark is empty if no group had to be left out. A group whose `values` are in `first` takes
    priority, however small it is.
    """
    filled = [group for group in groups if group["n"]]
    filled.sort(key=lambda group: (group["values"] not in first, -group["n"]))
    remark = f" Only {_MAX_DOTS} groups are shown." if len(filled) > _MAX_DOTS else ""
    return filled[:_MAX_DOTS], remark
