"""Finding the text that does not fit in a figure."""

from itertools import combinations


def crowded_text(figure):
    """The texts that are cut off or overlap. The figure must have been drawn."""
    texts = [*figure.texts, *(text for legend in figure.legends for text in legend.get_texts())]
    for axes in figure.axes:
        texts += [axes.title, axes.xaxis.label, axes.yaxis.label, *axes.texts]
        texts += _shown_ticks(axes.xaxis) + _shown_ticks(axes.yaxis)
    shown = (text for text in texts if text.get_visible() and text.get_text())
    boxes = {text: text.get_window_extent().padded(-1) for text in shown}
    found = [
        text
        for text, box in boxes.items()
        if not (figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max))
    ]
    found += [a for a, b in combinations(boxes, 2) if boxes[a].overlaps(boxes[b])]
    return list(dict.fromkeys(" ".join(text.get_text().split()) for text in found))


def _shown_ticks(axis):
    low, high = sorted(axis.get_view_interval())
    labels = zip(axis.get_majorticklocs(), axis.get_majorticklabels(), strict=False)
    return [label for place, label in labels if low <= place <= high]
