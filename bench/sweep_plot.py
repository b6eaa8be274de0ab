"""A sweep as an SVG file, with a panel for each block size."""

import io
import re
from pathlib import Path
from typing import Any, Mapping

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, StrMethodFormatter

import peers
from sweep_cases import Point, Sweep
from table import Row

Curve = Mapping[Point, Row]

# Okabe and Ito's colours, which colour-blind readers can tell apart.
PEER_STYLES = zip(peers.COLUMNS, ["#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#d55e00"], "s^vDxP")
STYLES: dict[str, dict[str, Any]] = {"weir": {"color": "black", "marker": "o", "linewidth": 2.2, "zorder": 3}} | {
    column: {"color": colour, "marker": marker, "linewidth": 1} for column, colour, marker in PEER_STYLES}
# Text stays text, which keeps the file small, and the same figures give the same file.
SETTINGS = {"svg.fonttype": "none", "svg.hashsalt": "weir", "font.size": 9, "font.sans-serif": ["DejaVu Sans"],
            "axes.spines.top": False, "axes.spines.right": False}


def tick(point: Point) -> str:
    return f"{point.position / 1000:g}k" if point.label.endswith("000") else point.label


def draw_panel(axes: Any, curve: Curve) -> None:
    for column, style in STYLES.items():
        speeds = {point.position: row.best(column) / 1e6 for point, row in curve.items() if row.best(column)}
        if speeds:
            axes.loglog(list(speeds), list(speeds.values()), label=column, markersize=4, **style)
    axes.set_xticks([point.position for point in curve], list(map(tick, curve)), rotation=45 if len(curve) > 8 else 0)
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
    for axis in axes.xaxis, axes.yaxis:
        axis.set_minor_locator(NullLocator())
    axes.grid(axis="y", color="0.88")


def compact(svg: str) -> str:
    """Without indentation, and with positions to a hundredth of a point."""
    return re.sub(r"\s*\n\s*", "\n", re.sub(r"(\.\d\d)\d{3,}", r"\1", svg))


def write(path: Path, sweep: Sweep, curves: Mapping[int, Curve]) -> None:
    """`curves` has the results for each block size."""
    with matplotlib.rc_context(SETTINGS):
        figure = Figure(figsize=(9, 3.6), layout="constrained")
        panels = figure.subplots(1, len(curves), sharey=True, squeeze=False)[0]
        lines: dict[str, Any] = {}
        for axes, (block, curve) in zip(panels, curves.items()):
            draw_panel(axes, curve)
            axes.set(title=f"blocks of {block}", xlabel=sweep.axis)
            lines |= {line.get_label(): line for line in axes.lines}
        panels[0].set_ylabel("millions of input items a second")
        panels[-1].legend(handles=list(lines.values()), loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
        figure.suptitle(sweep.title)
        svg = io.StringIO()
        figure.savefig(svg, format="svg", metadata={"Date": None})
    path.write_text(compact(svg.getvalue()))
