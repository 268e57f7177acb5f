"""Covering: learn a rule, set aside the rows that it covers, and repeat."""

import math
from collections.abc import Iterator
from dataclasses import replace

from rulemine import progress
from rulemine.data.table import Floats
from rulemine.kernels.codes import to_mask
from rulemine.learners.covering.growing import Grower, Grown
from rulemine.learners.covering.revision import reduced, revised
from rulemine.learners.covering.stopping import STOPS
from rulemine.learners.problem import Entry, Listing, Problem
from rulemine.learners.settings import Settings
from rulemine.objectives.losses import Mistakes
from rulemine.objectives.objective import Objective
from rulemine.search.searcher import Searcher


class Covering:
    def __init__(
        self,
        problem: Problem,
        objective: Objective[Mistakes],
        searcher: Searcher,
        settings: Settings,
        rules_per_class: float = math.inf,
    ) -> None:
        self.problem, self.objective, self.searcher, self.settings = problem, objective, searcher, settings
        self.rules_per_class = rules_per_class
        self.weights = problem.weights.copy()
        """Of the rows that no rule has taken."""
        self.entries: list[Entry] = []

    def learn(self) -> Listing:
        problem, unordered = self.problem, self.settings.unordered
        heads = sorted(problem.heads, key=lambda head: problem.totals[head])
        if self.settings.recipe.best_first and not unordered:
            self._best_of_any_class(heads)
        else:
            # In a list, the default stands for the last class.
            for head in heads if unordered or problem.rest is not None else heads[:-1]:
                self._cover_class(self._grower(head))
        default = self.objective.loss.head_for(replace(problem, weights=self.weights).totals)
        while self.entries and self.entries[-1].head == default and not unordered:
            self.entries.pop()
        return Listing(self.entries, default)

    def _grower(self, head: int) -> Grower:
        weights = self.problem.weights if self.settings.unordered else self.weights
        return Grower(self.problem, self.objective, self.searcher, self.settings, head, weights)

    def _cover_class(self, grower: Grower) -> None:
        rules = list(self._further_rules(grower, []))
        for _ in range(self.settings.recipe.revisions):
            rules = revised(grower, rules)
            rules = reduced(grower, [*rules, *self._further_rules(grower, rules)])
        for rule in rules:
            self._take(rule, grower.head)

    def _further_rules(self, grower: Grower, earlier: list[Grown]) -> Iterator[Grown]:
        signed, rules = grower.signed.copy(), list(earlier)
        for each in earlier:
            self._set_aside(signed, each)
        while len(rules) < self.rules_per_class and (rule := grower.grow(signed)):
            if STOPS[self.settings.recipe.stop](grower, rules, rule):
                return
            rules.append(rule)
            self._set_aside(signed, rule)
            progress.report(f"covering, rules so far: {len(self.entries) + len(rules)}")
            yield rule

    def _set_aside(self, signed: Floats, rule: Grown) -> None:
        """An independent rule leaves its negatives, which the next rule has to avoid too."""
        covered = to_mask(rule.cover)
        signed[covered & (signed > 0) if self.settings.unordered else covered] = 0

    def _best_of_any_class(self, heads: list[int]) -> None:
        growers = [self._grower(head) for head in heads]
        while len(self.entries) < self.rules_per_class * len(heads):
            found = [(rule, each) for each in growers if (rule := each.grow(each.signed * (self.weights > 0)))]
            if not found:
                return
            rule, grower = min(found, key=lambda pair: pair[0].rank)
            self._take(rule, grower.head)
            # A class with no rule now is unlikely to have one among fewer rows.
            growers = [each for _, each in found]
            progress.report(f"covering, rules so far: {len(self.entries)}")

    def _take(self, rule: Grown, head: int) -> None:
        self.entries.append(Entry(rule.features, head))
        self.weights[to_mask(rule.cover)] = 0
