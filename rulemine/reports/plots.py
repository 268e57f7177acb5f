"""PN plots, with N̂ across and P̂ up, and the frontier of quality against size."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter, ScalarFormatter

from rulemine.data.table import Floats
from rulemine.reports.drawing import (
    BLUE,
    GREY,
    LABELLED_POINTS,
    PANEL_INCHES,
    VERMILION,
    annotate,
    new_figure,
    saved,
    set_title,
)
from rulemine.reports.evaluation_json import Frontier
from rulemine.reports.performance import NAMES
from rulemine.scores.combination import Score
from rulemine.scores.coverage import Coverage

ISOMETRICS = 9


class Panel(NamedTuple):
    title: str
    P: float
    N: float
    score: Score | None = None
    points: Floats | None = None
    """Shape (points, 2): p and n."""
    labels: Sequence[str] = ()
    is_path: bool = False


def pn_plot(panels: Sequence[Panel], format: str) -> bytes:
    across = len(panels) if len(panels) <= 3 else math.ceil(math.sqrt(len(panels)))
    down = math.ceil(len(panels) / across)
    with new_figure(across * PANEL_INCHES + 0.6, down * PANEL_INCHES) as figure:
        for number, panel in enumerate(panels, 1):
            _draw(figure.add_subplot(down, across, number), panel)
        return saved(figure, format)


def frontier_plot(frontier: Frontier, format: str) -> bytes:
    name = NAMES[frontier.figure]
    with new_figure(7, PANEL_INCHES) as figure:
        axes = figure.add_subplot()
        ranked = sorted(frontier.points, key=lambda point: (point[1], -point[2]))
        _, sizes, values, spreads = zip(*ranked, strict=True)
        axes.errorbar(sizes, values, spreads, fmt="o", color=BLUE, ecolor="#c8c8c8", label="mean ± sd over folds")
        axes.step(
            sizes, np.maximum.accumulate(values), where="post", color=VERMILION, label="best at this size or less"
        )
        if max(sizes) > 20 * max(1, min(sizes)):
            axes.set_xscale("symlog", linthresh=1)
            axes.xaxis.set_major_formatter(ScalarFormatter())
        if frontier.figure == "accuracy":
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.set(
            xlabel="conditions", ylabel=f"{name} on unseen rows", title=f"{name[0].upper()}{name[1:]} against size"
        )
        axes.margins(0.12)
        figure.legend(loc="outside lower center", ncols=2, frameon=False)
        annotate(axes, [(size, value) for _, size, value, _ in ranked], [point[0] for point in ranked])
        return saved(figure, format)


def _draw(axes: Axes, panel: Panel) -> None:
    width, height = panel.N or 1, panel.P or 1
    axes.plot([0, width], [0, height], ":", color=GREY, linewidth=1)
    if panel.score:
        _isometrics(axes, panel.score, height, width, GREY if panel.points is not None else BLUE)
    if panel.points is not None:
        p, n = panel.points.T
        size = 5 if len(p) <= LABELLED_POINTS else 2
        axes.plot(n, p, "o-" if panel.is_path else "o", color=VERMILION, markersize=size, clip_on=False, zorder=3)
    axes.set(xlim=(0, width), ylim=(0, height), xlabel="N̂, negatives covered", ylabel="P̂, positives covered")
    set_title(axes, panel.title)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(6, integer=True))
    if panel.points is not None:
        annotate(axes, [(n, p) for p, n in panel.points.tolist()], panel.labels)


def _isometrics(axes: Axes, score: Score, positives: float, negatives: float, colour: str) -> None:
    steps = np.linspace(0.002, 0.998, 150)
    n, p = np.meshgrid(steps * negatives, steps * positives)
    values = score(Coverage(p.ravel(), n.ravel(), positives, negatives))[0].reshape(p.shape)
    # Quantiles spread the lines evenly over the plot, whatever the score's scale.
    levels = np.quantile(values, np.arange(1, ISOMETRICS + 1) / (ISOMETRICS + 1))
    digits = -math.floor(math.log10(np.median(np.diff(levels)) / 2 or 1))
    # Where a score jumps, as mdl does at the prior, every level would get a false line along the jump.
    slope = np.hypot(*np.gradient(values))
    values = np.ma.masked_where(slope > 50 * np.median(slope[slope > 0]) if slope.any() else False, values)
    if slope.any():
        lines = axes.contour(
            n, p, values, np.unique(levels.round(digits) + 0.0), colors=colour, linewidths=0.9, linestyles="solid"
        )
        axes.clabel(lines, fmt="%g", fontsize=8)
