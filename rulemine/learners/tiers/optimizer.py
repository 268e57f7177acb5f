"""The list optimiser, for a loss under which a change to one rule changes what the later ones should answer."""

import numpy as np

from rulemine import tuning
from rulemine.data.table import Floats, Mask
from rulemine.kernels.lists import best_place, group_rows
from rulemine.kernels.records import RowStatistics
from rulemine.learners.body_search import NO_BODY, draw_attempts
from rulemine.learners.classes import class_of_interest
from rulemine.learners.decision_list.optimizer import Optimizer
from rulemine.learners.decision_list.rule_list import Placed
from rulemine.learners.problem import Entry
from rulemine.objectives.constraints import Constraints
from rulemine.scores.coverage import Coverage
from rulemine.scores.significance import evidence, evidence_needed

NO_HEAD = 2**16 - 2
"""No row is left out of a search for having its head already, since tiers of one head still differ."""


def keep_limits(class_weights: Floats, constraints: Constraints, interest: int) -> Mask:
    """For each tier but the last, whether it has rows and its counts keep the limits. A low risk can be significant."""
    reaching = np.cumsum(class_weights[::-1], axis=0)[::-1]
    is_kept = class_weights[:-1].sum(axis=1) > 0
    for place, weights in enumerate(class_weights[:-1] if constraints.limit_counts else ()):
        head = interest if len(weights) <= 2 else int(weights.argmax())
        p, positives = weights[head], reaching[place, head]
        if constraints.min_positives or constraints.min_recall:
            is_kept[place] &= p >= constraints.positives_needed(reaching[0, head])
        if constraints.significance:
            coverage = Coverage(p, weights.sum() - p, positives, reaching[place].sum() - positives)
            is_kept[place] &= abs(evidence(coverage)) >= evidence_needed(constraints.significance)
    return np.asarray(is_kept)


class TierOptimizer(Optimizer):
    """The search for a body holds the other tiers' probabilities fixed, so each move is judged after refitting them."""

    def propose(self) -> None:
        """Try to split tiers, the more often the more loss they have."""
        rules, classes = self.rules, self.problem.classes
        for _ in range(tuning.NEW_TIERS + len(rules)):
            if len(rules) >= self.objective.constraints.max_rules or not self._has_time():
                return
            losses = rules.by_rule(rules.arrays.losses)
            # A tier is split as well by its rows of low risk as by those of high risk.
            losses = np.repeat(losses.sum(axis=1), classes) if classes == 2 else losses.ravel()
            place, head = divmod(int(self.random.choice(len(losses), p=losses / losses.sum())), classes)
            answer, way = self.objective.loss.answer_to_try(head, rules.answer_at(place)), self.random.random()
            body = rules.entries[place].body if way < tuning.AS_EXCEPTION and place < len(rules) else NO_BODY
            if way > 1 - tuning.ON_TOP:
                place = int(self.random.integers(place + 1))
            self._settle(Entry(body, head), answer, place, tries=0, grows=True)

    def sweep(self, tries: int) -> None:
        place = 0
        while place < len(self.rules) and self._has_time():
            before, cost = self.rules.copy(), self.cost(self.price)
            (body, _), cover, answer = self.rules.remove(place)
            self.rules.refit()
            better = best_place(self.rules.arrays, cover, answer, len(self.rules), place)
            head = self.objective.loss.head_for(np.exp(-answer))
            is_kept = self._settle(Entry(body, head), answer.copy(), better, tries, grows=False)
            if self.cost(self.price) > cost:
                self.rules, is_kept = before, True
            place += is_kept

    def sort_by_risk(self, interest: int) -> None:
        """Move likelier tiers up, as a reader expects, wherever that costs next to nothing."""
        most = self.cost(self.price) + self.price.per_condition
        for end in range(len(self.rules), 1, -1):
            if not sum(self._move_up(place, interest, most) for place in range(1, end)):
                return

    def _move_up(self, place: int, interest: int, most_cost: float) -> bool:
        if self.rules.answer_at(place)[interest] >= self.rules.answer_at(place - 1)[interest]:
            return False
        before = self.rules.copy()
        self.rules.insert(place - 1, self.rules.remove(place))
        self.rules.refit()
        if self.cost(self.price) <= most_cost and self._tiers_keep_limits():
            return True
        self.rules = before
        return False

    def _settle(self, entry: Entry, answer: Floats, place: int, tries: int, grows: bool) -> bool:
        rules, arrays, before = self.rules, self.rules.arrays, self.cost(self.price)
        group_rows(arrays, place, entry.head, NO_HEAD, self.groups)
        statistics = RowStatistics(arrays.losses, arrays.weights, arrays.labels, answer, self.groups)
        attempts = draw_attempts(self.random, tries, grows)
        body, _, cover = self.search.improve(statistics, self._terms(entry.head, answer), entry.body, attempts)
        if not len(body):
            return False
        rules.insert(place, Placed(Entry(body, entry.head), cover, answer))
        rules.refit()
        if self.cost(self.price) < before and self._tiers_keep_limits():
            return True
        rules.remove(place)
        rules.refit()
        return False

    def _tiers_keep_limits(self) -> bool:
        constraints, problem = self.objective.constraints, self.problem
        if not constraints.limit_counts:
            return True
        interest = class_of_interest(problem.totals, problem.rest)
        return bool(keep_limits(self.rules.by_rule(problem.weights), constraints, interest).all())

    def _tries(self) -> int:
        return 1
