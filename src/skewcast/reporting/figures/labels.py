"""Placement of short labels beside the points of a plot, so that they overlap little or nothing."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from skewcast.reporting.figures.style import GREY

_DISTANCES = (9, 14, 20, 27, 35, 45)
"""The distances from its point at which a label is tried, in typographic points."""
_DIRECTIONS = np.exp(2j * np.pi * (np.arange(16) + 4) / 16)
_MARKER_RADIUS = 3.5
_LOOK: dict[str, Any] = {
    "textcoords": "offset points",
    "ha": "center",
    "va": "center",
    "size": "small",
    "in_layout": False,
    "bbox": {"visible": False, "pad": 0.5},
    "arrowprops": {"arrowstyle": "-", "color": GREY, "lw": 0.4, "shrinkA": 0, "shrinkB": 2},
}


def label_points(axes: Axes, points: np.ndarray, texts: Sequence[str]) -> None:
    """Put each text at the nearest free position, with a line to its point.

    The figure must already have its final layout. A point with an empty text gets no label, but the
    other labels still avoid it.
    """
    pixels_per_point = axes.figure.dpi / 72
    centres = axes.transData.transform(points)
    taken = [Bbox([each, each]).padded(_MARKER_RADIUS * pixels_per_point) for each in centres]
    for line in axes.lines:
        if line.get_linestyle() != "None":
            along = line.get_transform().transform(
                np.asarray(line.get_path().interpolated(20).vertices)
            )
            taken += [Bbox([each, each]) for each in along]
    for point, text in zip(points, texts, strict=True):
        if not text:
            continue
        label = axes.annotate(text, point, (0, 0), **_LOOK)
        box = label.get_window_extent().padded(pixels_per_point)
        offsets = [(r * each.real, r * each.imag) for r, each in product(_DISTANCES, _DIRECTIONS)]
        candidates = [box.translated(*np.multiply(each, pixels_per_point)) for each in offsets]
        conflicts = [
            candidate.count_overlaps(taken)
            + len(taken) * (2 - axes.bbox.count_contains(candidate.get_points()))
            for candidate in candidates
        ]
        best = int(np.argmin(conflicts))
        taken.append(candidates[best])
        label.set_position(offsets[best])
