"""`plot`: which picture some rules, data or report call for."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rulemine.data.sources import Data
from rulemine.data.spelling import fold
from rulemine.errors import InputError, check_number, unknown
from rulemine.evaluation.funnels import funnels_of_file
from rulemine.evaluation.trials import Evaluation, of_given_rules
from rulemine.options.declaration import refuse
from rulemine.options.groups import MOST
from rulemine.options.reading import read_options
from rulemine.reports.curve_plots import curves_plot
from rulemine.reports.evaluation_json import curves_of, frontier_of, read_report, to_json
from rulemine.reports.panels import heads_of, path_panel, rules_panel
from rulemine.reports.performance import remarks
from rulemine.reports.plots import Panel, frontier_plot, pn_plot
from rulemine.rules.documents import Json
from rulemine.rules.model import Model, RuleSet
from rulemine.rules.writing import prediction_text
from rulemine.scores.combination import parse_score

log = logging.getLogger(__name__)

MAX_PANELS = 9


def check_numbers(options: Mapping[str, Any]) -> None:
    totals = options.get("totals", (1, 1))
    if not isinstance(totals, tuple | list) or len(totals) != 2:
        raise InputError(f"it cannot be {totals!r}.", "totals", "Give two numbers, P and N.")
    for name, number in [("rule", options.get("rule", 1)), *(("totals", each) for each in totals)]:
        check_number(name, number, 1, MOST, whole=True)


def of_frontier(evaluation: Evaluation | str | Path, format: str) -> bytes:
    return frontier_plot(frontier_of(*_document(evaluation)), format)


def of_evaluation(evaluation: Evaluation | str | Path, format: str) -> bytes:
    return curves_plot(curves_of(*_document(evaluation)), format)


def _document(evaluation: Evaluation | str | Path) -> tuple[Json, str]:
    """With its name for messages."""
    if isinstance(evaluation, Evaluation):
        return to_json(evaluation), "the evaluation"
    return read_report(str(evaluation)), str(evaluation)


def of_scores(options: Mapping[str, Any], format: str) -> bytes:
    refuse(options, sorted(options.keys() - {"score", "totals"}), "without RULES and DATA")
    return _pn_plot([Panel("", *options.get("totals", (100, 100)))], options["score"], format)


def of_rules(rules: RuleSet, data: Data, options: Mapping[str, Any], format: str) -> bytes:
    refuse(options, ["totals"], "with data")
    if rules.assertions:
        rules.require_target()
    if rules.is_numeric:
        refuse(options, ["score", "rule"], "to a numeric target")
    if "curves" in options:
        refuse(options, ["score", "rule"], "with --curves")
    is_pn_asked_for = "score" in options or "rule" in options or rules.model is Model.RULES
    if "curves" in options or rules.is_numeric or not is_pn_asked_for:
        return _curves(rules, data, options, format)
    return _pn_plot(_panels(rules, data, options), options.get("score", ()), format)


def _curves(rules: RuleSet, data: Data, options: Mapping[str, Any], format: str) -> bytes:
    performance = of_given_rules(rules, data, options).results[0].performance
    if performance.curves is None:
        cause = " ".join(remarks(performance)) or "no row has a class that these rules give a probability to."
        raise InputError(cause, rules.source, "Use rules that `learn` wrote, on rows that have the class.")
    for line in remarks(performance):
        log.info("%s", line)
    return curves_plot([("", performance.curves)], format)


def _pn_plot(panels: list[Panel], scores: Sequence[str], format: str) -> bytes:
    scored = [
        panel._replace(score=score, title=f"{panel.title}\n{score}".strip())
        for panel in panels
        for score in map(parse_score, scores)
    ]
    return pn_plot(scored or panels, format)


def _panels(rules: RuleSet, data: Data, options: Mapping[str, Any]) -> list[Panel]:
    number, label = options.get("rule"), options.get("positive")
    if not rules.rules or (number or 0) > len(rules.rules):
        raise InputError(f"there is no rule {number or 1}.", rules.source, f"The file has {len(rules.rules)} rules.")
    if number:
        refuse(options, ["positive"], "with --rule")
    funnels = funnels_of_file(rules, data, read_options(options))
    if number:
        return [path_panel(funnels, number - 1)]
    named = {fold(prediction_text(rule.head)): rule.head for rule in rules.with_default}
    if label and fold(label) not in named:
        raise unknown("rule for the class", label, map(prediction_text, named.values()), "--class")
    heads = [named[fold(label)]] if label else heads_of(funnels)
    if len(heads) > MAX_PANELS:
        log.warning("Drawing the first %d of %d heads; --class names another.", MAX_PANELS, len(heads))
    return [rules_panel(funnels, head) for head in heads[:MAX_PANELS]]
