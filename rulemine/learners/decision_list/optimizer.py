"""Local search over whole lists.

For one rule only the rows that reach it matter, and of each only how much better it would fare under this rule than
under the rest of the list. So each move is a search for one body.
"""

import math
import time
from copy import copy

import numpy as np

from rulemine import tuning
from rulemine.data.table import Floats
from rulemine.kernels.codes import Bits, to_mask
from rulemine.kernels.lists import add_up_rows, best_place, group_rows
from rulemine.kernels.records import RowStatistics, Terms
from rulemine.learners.body_search import NO_BODY, BodySearch, draw_attempts
from rulemine.learners.decision_list.rule_list import Placed, RuleList
from rulemine.learners.problem import Entry, Listing, Problem
from rulemine.objectives.losses import ListLoss
from rulemine.objectives.objective import Objective
from rulemine.objectives.price import Price
from rulemine.scores.coverage import Coverage
from rulemine.scores.significance import evidence_of_one


class Optimizer:
    def __init__(
        self,
        problem: Problem,
        objective: Objective[ListLoss],
        listing: Listing,
        random: np.random.Generator,
        deadline: float = math.inf,
        set_factor: float = 1,
    ) -> None:
        self.problem, self.objective, self.random, self.deadline = problem, objective, random, deadline
        self.rules = RuleList(problem, objective.loss, listing)
        self.search = BodySearch(problem, objective.constraints.max_length, set_factor)
        self.groups = np.zeros((3, len(problem.every_row)), np.uint64)
        self.price = self.fair_price()
        self.above = self.below = 0
        """So many rules at the top and at the bottom are left as they are."""

    def for_part(self, start: int, end: int) -> "Optimizer":
        """A copy that can work on the rules from `start` to `end`, side by side with others."""
        part = copy(self)
        part.rules, part.groups, (part.random,) = self.rules.copy(), self.groups.copy(), self.random.spawn(1)
        part.above, part.below = start, len(self.rules) - end
        return part

    @property
    def entries(self) -> list[Entry]:
        return self.rules.entries

    @property
    def own_entries(self) -> list[Entry]:
        return self.rules.entries[self.above : len(self.rules) - self.below]

    def fair_price(self) -> Price:
        bits = sum(entry.bits for entry in self.rules.entries)
        return self.objective.loss.price(self.rules.total_loss, bits) * self.objective.simplicity

    def cost(self, price: Price) -> float:
        return self.rules.total_loss + sum(price.of(each.head, each.bits, each.size) for each in self.rules.entries)

    def make_pass(self) -> None:
        self.propose()
        self.sweep(self._tries())

    def append_rule(self, head: int, answer: Floats) -> bool:
        """Try a new rule at the end of the list."""
        return self._has_time() and self._settle(Entry(NO_BODY, head), answer, len(self.rules), tries=1, grows=True)

    def propose(self) -> None:
        """Try new rules where the loss is largest: just above the rule there, or on top."""
        rules, classes = self.rules, self.problem.classes
        end = len(rules) - self.below if self.below else len(rules) + 1
        losses = rules.by_rule(rules.arrays.losses)[self.above : end].ravel()
        cells, count = np.flatnonzero(losses), 3 + len(self.own_entries) + classes
        worst = self.above * classes + cells[np.argsort(-losses[cells] * self.random.random(len(cells)))[:count]]
        # Going up from the end of the list, a new rule does not move the places that are still to come.
        for cell in np.sort(worst)[::-1].tolist():
            place, head = divmod(cell, classes)
            if head != self.problem.rest and len(rules) < self.objective.constraints.max_rules and self._has_time():
                answer = self.objective.loss.answer_to_try(head, rules.answer_at(place))
                place = self.above if self.random.random() < tuning.ON_TOP else place
                self._settle(Entry(NO_BODY, head), answer, place, tries=0, grows=True)
        rules.refit()

    def sweep(self, tries: int) -> None:
        """Move, improve or delete each rule in turn."""
        rules, place = self.rules, self.above
        while place < len(rules) - self.below and self._has_time():
            entry, cover, answer = rules.remove(place)
            better = best_place(rules.arrays, cover, answer, len(rules), place)
            better = min(max(better, self.above), len(rules) - self.below)
            place += self._settle(entry, answer, better, tries, grows=False)
        rules.refit()

    def prune(self) -> None:
        """Drop each rule and condition without which the list does no worse, and change nothing else."""
        rules = self.rules
        for place in reversed(range(len(rules))):
            (body, head), cover, answer = rules.remove(place)
            self._group_rows(place, head)
            gain = self._gain(cover, answer)
            for slot in reversed(range(len(body))):
                if len(body) > 1:
                    shorter = np.delete(body, slot)
                    wider = self.problem.cover(shorter)
                    if (other := self._gain(wider, answer)) >= gain:
                        body, cover, gain = shorter, wider, other
            if gain > 0:
                rules.insert(place, Placed(Entry(body, head), cover, answer))

    def repair(self) -> bool:
        """Regrow or delete the rules that break a limit on counts. Says whether there were any."""
        rules, place, found = self.rules, 0, False
        while place < len(rules):
            rule = rules.remove(place)
            if self._keeps_limits(rule, place):
                rules.insert(place, rule)
                place += 1
            else:
                place += self._settle(rule.entry, rule.answer, place, self._tries(), grows=True)
                found = True
        rules.refit()
        return found

    def _settle(self, entry: Entry, answer: Floats, place: int, tries: int, grows: bool) -> bool:
        """Put the best version of a rule into the list, if it pays."""
        arrays, head = self.rules.arrays, entry.head
        self._group_rows(place, head)
        statistics = RowStatistics(arrays.losses, arrays.weights, arrays.labels, answer, self.groups)
        attempts = draw_attempts(self.random, tries, grows)
        body, value, cover = self.search.improve(statistics, self._terms(head, answer), entry.body, attempts)
        rule = Placed(Entry(body, head), cover, answer)
        if not (len(body) and value > 0 and self._beats_chance(rule) and self._keeps_limits(rule, place)):
            return False
        self.rules.insert(place, rule)
        return True

    def _group_rows(self, place: int, head: int) -> None:
        # Rows that get this head anyway neither gain nor lose, so they matter only to limits on counts.
        group_rows(self.rules.arrays, place, head, head, self.groups)
        if not self.objective.constraints.limit_counts:
            self.groups[2] = 0

    def _gain(self, cover: Bits, answer: Floats) -> float:
        gained, lost = add_up_rows(self.rules.arrays, self.groups, cover, answer)
        return gained - lost

    def _terms(self, head: int, answer: Floats) -> Terms:
        constraints, price, room = self.objective.constraints, self.price, self.objective.constraints.max_length
        if constraints.max_conditions < math.inf:
            room = int(min(room, constraints.max_conditions - self.rules.listing().size))
        return Terms(
            self.objective.loss.gain(head, answer),
            float(price.per_bit[head]),
            float(price.per_condition),
            float(price.per_rule),
            room,
            float(constraints.positives_needed(self.problem.totals[head])),
            float(constraints.min_precision),
            self.problem.pessimistic,
        )

    def _beats_chance(self, rule: Placed) -> bool:
        """Beating the price is not enough on large, noisy tables, where gains by chance outgrow any price."""
        if not self.objective.chance.evidence_per_bit:
            return True
        gained, lost = add_up_rows(self.rules.arrays, self.groups, rule.cover, rule.answer)
        to_gain, to_lose = add_up_rows(self.rules.arrays, self.groups, self.problem.every_row, rule.answer)
        # Against the rows that could change, the last few mistakes are so rare that any patch for them would look
        # significant. Against the whole table, no true exception would. So the prior lies between the two.
        overall = self.objective.loss.share_of(rule.entry.head)
        prior = min(0.5, math.sqrt(to_gain / (to_gain + to_lose) * overall))
        return bool(self.objective.chance.is_beaten_by(evidence_of_one(gained, lost, prior), rule.entry.bits))

    def _keeps_limits(self, rule: Placed, place: int) -> bool:
        constraints, problem, head = self.objective.constraints, self.problem, rule.entry.head
        if not constraints.limit_counts:
            return True
        reaching = problem.weights * (self.rules.arrays.places >= place)
        n, p = np.bincount(problem.labels == head, reaching * to_mask(rule.cover), 2)
        negatives, positives = np.bincount(problem.labels == head, reaching, 2)
        return bool(constraints.admit(Coverage(p, n, positives, negatives), problem.totals[head]))

    def _tries(self) -> int:
        """In a long list, more passes do more than more tries do."""
        return 2 if len(self.rules) < tuning.LONG_LIST else 1

    def _has_time(self) -> bool:
        return time.monotonic() <= self.deadline
