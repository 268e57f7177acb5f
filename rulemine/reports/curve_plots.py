"""Gains and calibration, or for a number its predictions and their errors."""

from collections.abc import Callable, Iterator, Sequence
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from rulemine.evaluation.curves import Curves
from rulemine.reports.drawing import COLOURS, GREY, PANEL_INCHES, new_figure, saved, set_title
from rulemine.rules.tokens import printable

Named = Sequence[tuple[str, Curves]]
"""A line is drawn for each. One alone needs no name."""
Chart = Callable[[Axes, Named], None]


def charts_for(curves: Curves) -> dict[Chart, str]:
    """Each with a caption that says how to read it."""
    if curves.gains:
        return {
            _gains: "Flag the rows from the likeliest down. The higher the line, the more of those that you look for "
            "are caught. Flagging at random follows the dotted line.",
            _calibration: "Can the probabilities be taken at their word? Each point is a group of rows, and is larger "
            "for more rows. On the dotted line, it happened as often as the rules said.",
        }
    return {
        _predictions: "Each point is a group of rows with similar predictions, and its bar is their typical error. "
        "On the dotted line, the predictions are right on average.",
        _errors: "Left of the dotted line the prediction was too low, and right of it too high. "
        "The outer bars include the few errors that lie beyond them.",
    }


def curves_plot(named: Named, format: str, charts: Sequence[Chart] = ()) -> bytes:
    """By default with both charts, side by side."""
    charts = charts or list(charts_for(named[0][1]))
    with new_figure(len(charts) * PANEL_INCHES + 0.6, PANEL_INCHES) as figure:
        for number, chart in enumerate(charts, 1):
            axes = figure.add_subplot(1, len(charts), number)
            chart(axes, named)
            if len(named) > 1 and number == 1:
                axes.legend(frameon=False, fontsize=9)
        return saved(figure, format)


def _lines(named: Named) -> Iterator[tuple[str, Curves, str]]:
    return ((printable(name), curves, colour) for (name, curves), colour in zip(named, cycle(COLOURS)))


def _gains(axes: Axes, named: Named) -> None:
    for name, curves, colour in _lines(named):
        flagged, caught = zip((0, 0), *((gain.share_flagged, gain.recall) for gain in curves.gains), strict=True)
        axes.plot(flagged, caught, color=colour, label=name, clip_on=False)
    _in_shares(axes, 1)
    axes.set(xlabel="share of all rows that is flagged", ylabel="share of the class that is caught")
    set_title(axes, f"Gains for {named[0][1].subject}")


def _calibration(axes: Axes, named: Named) -> None:
    highest = 0.01
    for name, curves, colour in _lines(named):
        rows, stated, observed = np.array([(each.rows, each.stated, each.observed) for each in curves.calibration]).T
        order = np.argsort(stated)
        axes.plot(stated[order], observed[order], color=colour, linewidth=0.8, label=name)
        axes.scatter(stated, observed, 10 + 250 * rows / (rows.sum() or 1), color=colour, clip_on=False, zorder=3)
        highest = max(highest, stated.max(), observed.max())
    _in_shares(axes, min(1, 1.1 * highest))
    axes.set(xlabel="stated probability", ylabel="observed share of those rows")
    set_title(axes, f"Calibration for {named[0][1].subject}")


def _in_shares(axes: Axes, highest: float) -> None:
    axes.plot([0, 1], [0, 1], ":", color=GREY, linewidth=1)
    axes.set(xlim=(0, highest), ylim=(0, highest))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(PercentFormatter(1, decimals=0 if highest > 0.05 else 1))


def _predictions(axes: Axes, named: Named) -> None:
    for name, curves, colour in _lines(named):
        predicted, true, rmse = np.array(
            [(each.stated, each.observed, each.rmse or 0) for each in curves.calibration]
        ).T
        axes.errorbar(predicted, true, rmse, fmt="o", color=colour, elinewidth=0.8, label=name)
    first = named[0][1]
    axes.axline((first.overall, first.overall), slope=1, linestyle=":", color=GREY, linewidth=1)
    axes.xaxis.set_major_locator(MaxNLocator(5))
    axes.set(xlabel="mean predicted", ylabel="mean true")
    set_title(axes, f"Predicted and true {first.subject}")


def _errors(axes: Axes, named: Named) -> None:
    for name, curves, colour in _lines(named):
        if errors := curves.errors:
            edges = [errors[0].low, *(each.high for each in errors)]
            axes.stairs([each.share for each in errors], edges, color=colour, fill=len(named) == 1, label=name)
    axes.axvline(0, linestyle=":", color=GREY, linewidth=1)
    axes.xaxis.set_major_locator(MaxNLocator(5))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(xlabel="predicted minus true", ylabel="share of all rows")
    set_title(axes, f"Errors in {named[0][1].subject}")
