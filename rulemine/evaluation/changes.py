"""How many rows of a file two sets of rules treat differently, and how far their probabilities or numbers move."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from rulemine.applying.reading import open_rows
from rulemine.data.places import NOWHERE, Places
from rulemine.data.schema import ReadOptions
from rulemine.data.sheet import Batch, line_numbers
from rulemine.data.sources import Data, rereadable
from rulemine.data.table import Floats, Indices, Table
from rulemine.errors import InputError
from rulemine.evaluation.confusion import UNDECIDED
from rulemine.logic.answers import SAME_PROBABILITY, class_keys, number_noise
from rulemine.logic.diff import Changes, Files, Movement, are_contracts, outcome
from rulemine.rules.apply import Sides, decide, scopes
from rulemine.rules.model import Condition, RuleSet
from rulemine.rules.scoring import chosen_classes, numbers, probabilities
from rulemine.rules.writing import prediction_text


class Answers(NamedTuple):
    """Of one model, for each row."""

    lines: Indices
    choices: Indices
    """Places among its possible predictions. The last one, also written -1, is for no prediction."""
    figures: Floats
    """Shape (rows, classes), or (rows, 1) for a number, or (rows, 0)."""
    places: Places = NOWHERE


def count_changes(files: Files, data: Data, options: ReadOptions) -> Changes:
    data, contracts = rereadable(data), are_contracts(*files)
    # Each file reads the data in its own way.
    old, new = (_answers(rules.without_assertions(), data, options, contracts) for rules in files)
    if not np.array_equal(old.lines, new.lines):
        cause = "the two rule files read its columns differently, so it keeps different rows for each."
        raise InputError(cause, "--where", "Give those columns the same COLUMN line in both.")
    if files[0].is_numeric:
        distances = np.abs(old.figures - new.figures)[:, 0]
        distances[distances <= number_noise(*files)] = 0
        changed = (distances > 0) | (np.isnan(old.figures) != np.isnan(new.figures))[:, 0]
        return Changes(len(changed), int(np.count_nonzero(changed)), Counter(), _movement(distances, old))
    pairs = _changed_pairs(_names(files), old.choices, new.choices)
    return Changes(len(old.lines), pairs.total(), pairs, _movement_of_probabilities(files, old, new))


def _answers(rules: RuleSet, data: Data, options: ReadOptions, by_violation: bool) -> Answers:
    def of_batch(table: Table, batch: Batch) -> Answers:
        lines = line_numbers(batch.lines)
        if rules.is_numeric:
            return Answers(lines, np.zeros(table.rows, np.int32), numbers(rules, table)[:, None])
        if rules.classes:
            figures = probabilities(rules, table)
            return Answers(lines, chosen_classes(rules, figures), figures)
        choices = _violating(rules, table) if by_violation else decide(rules, table)
        return Answers(lines, choices, np.zeros((table.rows, 0)))

    with open_rows(rules, rules.columns if by_violation else rules.body_columns, data, options) as rows:
        lines, choices, figures, _ = zip(*rows.tables(of_batch), strict=True)
        return Answers(np.concatenate(lines), np.concatenate(choices), np.concatenate(figures), rows.sheet.places)


def _violating(rules: RuleSet, table: Table) -> Indices:
    sides, found = Sides(table), np.zeros(table.rows, np.int32)
    for rule, _, cover in scopes(rules, table):
        found |= cover & sides.of(rule.head)[1]
    return found


def _names(files: Files) -> list[list[str]]:
    """Each file's possible predictions, spelled alike in both."""
    if are_contracts(*files):
        return [["keeps the rules", "violates a rule"]] * 2

    def heads(rules: RuleSet) -> tuple[Condition, ...]:
        return rules.classes or tuple(rule.head for rule in rules.with_default)

    spelling = {outcome(head, rules): prediction_text(head) for rules in files for head in heads(rules)}
    return [[*(spelling[outcome(head, rules)] for head in heads(rules)), UNDECIDED] for rules in files]


def _changed_pairs(names: list[list[str]], old: Indices, new: Indices) -> Counter[tuple[str, str]]:
    codes, counts = np.unique(old % len(names[0]) * np.int64(len(names[1])) + new % len(names[1]), return_counts=True)
    pairs: Counter[tuple[str, str]] = Counter()
    for code, count in zip(codes.tolist(), counts.tolist(), strict=True):
        before, after = names[0][code // len(names[1])], names[1][code % len(names[1])]
        if before != after:
            pairs[before, after] += count
    return pairs


def _movement_of_probabilities(files: Files, old: Answers, new: Answers) -> Movement | None:
    """A row moves as far as the class that moves most, among those that both models have."""
    old_keys, new_keys = map(class_keys, files)
    if not (shared := [key for key in old_keys if key in new_keys]):
        return None
    before, after = old.figures[:, [*map(old_keys.index, shared)]], new.figures[:, [*map(new_keys.index, shared)]]
    distances = np.where(np.isclose(before, after, rtol=SAME_PROBABILITY, atol=0), 0, np.abs(before - after))
    return _movement(distances.max(axis=1), old)


def _movement(distances: Floats, answers: Answers) -> Movement | None:
    """A distance is NaN where a model gives no number."""
    if np.isnan(distances).all():
        return None
    furthest = np.nanargmax(distances)
    moved = int(np.count_nonzero(distances > 0))
    file, line = answers.places.locate(answers.lines[furthest]) if moved else (None, None)
    part = file if len(answers.places.files) > 1 else None
    return Movement(moved, float(np.nanmean(distances)), float(distances[furthest]), line, part)
