"""Writing the rules that learn and mine have found."""

from rulemine.api import Learned
from rulemine.cli.messages import warnings_so_far
from rulemine.cli.results import Destination, tell
from rulemine.reports.coverage import coverage_report, coverage_table, plural, size_text, training_accuracy
from rulemine.reports.grid import to_csv
from rulemine.rules.json_form import to_json
from rulemine.rules.model import Model
from rulemine.rules.text_form import to_text


def write_rules(learned: Learned, destination: Destination) -> None:
    rules, table, settings = learned
    title = f"{size_text(rules)}, counted on the training rows"
    lines = [training_accuracy(rules)] if rules.ordered and rules.model is Model.RULES else []
    if rules.model in (Model.TIERS, Model.SUM):
        lines = ["`rulemine evaluate` shows how well this does on new rows."]
    if settings.all_targets:
        title = f"A contract of {plural(len(rules.assertions), 'guard')} and {plural(len(rules.rules), 'IF rule')}"
    match destination.format:
        case "json":
            destination.write_json(to_json(rules))
        case "csv":
            destination.write_data(to_csv(coverage_report(rules)))
        case "html":
            from rulemine.reports.pages import rules_page

            destination.write(rules_page(rules, table, settings, warnings_so_far()))
        case _:
            destination.write(to_text(rules))
    if settings.all_targets:
        tell([f"{title}. Hold a new batch to it with `rulemine check`."])
    elif rules.with_default:
        tell([coverage_table(rules, title), *lines])
