"""Figures as SVG files that carry a record of the data that they plot."""

import hashlib
import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from xml.sax.saxutils import escape, unescape

import numpy as np

DEFAULT_TOLERANCE = 0.001  # of an axis's span: less than a pixel
MOST_VALUES = 400  # a longer series is recorded as this many running means
METADATA = re.compile(r"<metadata>(.*?)</metadata>", re.S)


@dataclass
class Drawing:
    svg: str
    record: dict[str, Any]

    def file_text(self) -> str:
        record = json.dumps({**self.record, "drawing": _digest(self.svg)}, separators=(",", ":"))
        return self.svg.replace("</svg>", f"<metadata>{escape(record)}</metadata></svg>")

    def staleness(self, file_text: str, tolerance: float | None) -> str | None:
        """Say how the stored figure differs from this one, if it does."""
        metadata = METADATA.search(file_text)
        stored = json.loads(unescape(metadata[1])) if metadata else {}
        if stored.get("drawing") != _digest(METADATA.sub("", file_text)):
            return "the file is missing or was not written by `make update`"
        old, new = (" | ".join(record["labels"]) for record in (stored, self.record))
        if tolerance is not None:
            old, new = (re.sub(r"-?\d[\d.,]*", "#", labels) for labels in (old, new))
        if old != new:
            return f"its labels were {old!r} and are now {new!r}"
        if [len(s) for _, s in stored["series"]] != [len(s) for _, s in self.record["series"]]:
            return "it plots a different number of series or points"
        for (span, before), (_, now) in zip(stored["series"], self.record["series"], strict=True):
            allowed = span * (DEFAULT_TOLERANCE if tolerance is None else tolerance)
            if not np.allclose(before, now, rtol=0, atol=allowed, equal_nan=True):
                moved = np.nanmax(np.abs(np.subtract(before, now))) / span
                return f"its data moved by {moved:.2g} of the axis"
        return None


def capture(figure: Any) -> Drawing:
    import matplotlib

    buffer = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "figure"}):
        no_metadata = dict.fromkeys(["Date", "Creator", "Format", "Type"])
        figure.savefig(buffer, format="svg", transparent=True, metadata=no_metadata)
    svg = re.sub(r"\s+", " ", buffer.getvalue()[buffer.getvalue().index("<svg") :])
    svg = re.sub(r' (?:d|x|y)="[^"]*"', lambda m: re.sub(r"(\.\d\d)\d+", r"\1", m[0]), svg)
    labels = [text.get_text() for text in figure.texts]
    labels += [text.get_text() for legend in figure.legends for text in legend.texts]
    series = []
    for ax in figure.axes:
        legend = ax.get_legend().texts if ax.get_legend() else []
        ticks = [
            t for t in ax.get_xticklabels() + ax.get_yticklabels() if t.get_text()[:1].isalpha()
        ]
        labels += [ax.get_title(), ax.get_xlabel(), ax.get_ylabel(), ax.get_xscale()]
        labels += [ax.get_yscale(), *(text.get_text() for text in [*legend, *ax.texts, *ticks])]
        series += [(float(span) or 1.0, _condense(values)) for span, values in _series(ax)]
    return Drawing(svg.strip() + "\n", {"labels": labels, "series": series})


def _series(ax: Any) -> Iterator[tuple[float, Any]]:
    """Each plotted array, with the span of the axis or colour scale that it is read against."""
    from matplotlib.contour import ContourSet
    from matplotlib.quiver import Quiver

    limits = ax.transScale.transform(ax.viewLim.get_points())
    point_sets = [limits, *(ax.transScale.transform(line.get_xydata()) for line in ax.lines)]
    for patch in ax.patches:
        corners = patch.get_patch_transform().transform(patch.get_path().vertices)
        point_sets.append(ax.transScale.transform(corners))
    for collection in ax.collections:
        outlines = [path.vertices for path in collection.get_paths() if len(path.vertices)]
        if isinstance(collection, ContourSet):  # its vertex count hangs on rounding
            outlines = [np.array([points.min(0), points.max(0)]) for points in outlines]
        elif isinstance(collection, Quiver):
            outlines = [np.column_stack([collection.U, collection.V]), collection.get_offsets()]
        elif collection.get_offset_transform() == ax.transData:
            outlines = [collection.get_offsets()]
        point_sets += [ax.transScale.transform(np.concatenate(outlines))] if outlines else []
    for points in point_sets:
        yield from zip(np.ptp(limits, axis=0), np.transpose(points), strict=True)
    for coloured in [*ax.images, *ax.collections]:
        if coloured.get_array() is not None:
            values = np.ma.masked_invalid(coloured.get_array().astype(float))
            yield np.ptp(values.compressed()), values.filled(np.nan)


def _condense(values: Any) -> list[float]:
    flat = np.asarray(values, dtype=float).ravel()
    flat = np.where(np.isfinite(flat), flat, np.nan)
    if len(flat) > MOST_VALUES:
        means = [chunk.mean() for chunk in np.array_split(flat, MOST_VALUES)]
        flat = np.array([*means, flat.min(), flat.max()])
    return [float(f"{value:.8g}") for value in flat]


def _digest(svg: str) -> str:
    return hashlib.sha256(svg.encode()).hexdigest()[:16]
