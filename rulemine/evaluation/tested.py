"""One model on one set of test rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rulemine.applying.probabilities import probabilities_by_counts
from rulemine.data.table import Floats
from rulemine.evaluation.forecasts import Forecasts
from rulemine.evaluation.funnels import Funnels
from rulemine.evaluation.outcomes import Outcomes
from rulemine.rules.model import Model, RuleSet
from rulemine.rules.scoring import tier_probabilities
from rulemine.rules.writing import prediction_text

MOST_CELLS = 10**7
"""A list whose rules times classes are more than this gets no probabilities."""


@dataclass(frozen=True, eq=False)
class Trial:
    model: RuleSet
    outcomes: Outcomes
    training_totals: Mapping[str, float] | None = None
    """The weight of each class in the rows that the model was learned from, where those are at hand."""
    training_mean: float | None = None
    seconds: float = 0
    funnels: Funnels | None = None
    """Of a model that stands for its result: the only one, or that of the last fold."""

    @property
    def rules(self) -> int:
        return len(self.model.rules)

    @property
    def conditions(self) -> int:
        return self.model.size

    @cached_property
    def shares(self) -> dict[str, float]:
        """Of the classes, in the training rows or else in the test rows."""
        totals = self.training_totals or self.outcomes.confusion.totals
        whole = sum(totals.values())
        return {name: weight / whole for name, weight in totals.items()}

    @cached_property
    def class_names(self) -> list[str]:
        """Of the classes that the model gives probabilities to."""
        if self.model.classes:
            return [*map(prediction_text, self.model.classes)]
        return list(dict.fromkeys([*self.shares, *(prediction_text(rule.head) for rule in self.model.with_default)]))

    @cached_property
    def forecasts(self) -> Forecasts | None:
        model, by_rule, names = self.model, self.outcomes.by_rule, self.class_names
        if by_rule is None or len(model.rules) * len(names) > MOST_CELLS:
            return self.outcomes.forecasts
        if model.model is Model.TIERS:
            probabilities = tier_probabilities(model)
        elif all(rule.counts for rule in model.with_default):
            probabilities = self._probabilities_by_counts()
        else:
            return None
        return Forecasts.of(names, probabilities, _weights(by_rule, len(probabilities), names))

    @cached_property
    def baseline_forecasts(self) -> Forecasts:
        """Of giving every row the classes' shares."""
        cells = {(0, name): weight for name, weight in self.outcomes.confusion.totals.items()}
        names = list(self.shares)
        return Forecasts.of(names, np.array([list(self.shares.values())]), _weights(cells, 1, names))

    def _probabilities_by_counts(self) -> Floats:
        place = {name: at for at, name in enumerate(self.class_names)}
        own_classes = [place[prediction_text(rule.head)] for rule in self.model.with_default]
        return probabilities_by_counts(self.model, own_classes, np.array([self.shares.get(name, 0) for name in place]))


def _weights(cells: Mapping[tuple[int, str], float], groups: int, names: list[str]) -> Floats:
    """Shape (groups, names + 1). The last column is for every other class."""
    weights, place = np.zeros((groups, len(names) + 1)), {name: at for at, name in enumerate(names)}
    for (group, name), weight in cells.items():
        weights[group, place.get(name, -1)] += weight
    return weights
