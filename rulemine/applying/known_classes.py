"""Predictions as arrays, for a caller who has the classes in an order of its own."""

import numpy as np
import pyarrow as pa

from rulemine.applying.probabilities import probabilities_by_counts
from rulemine.data.arrays import as_text
from rulemine.data.table import Floats, Indices
from rulemine.errors import InputError
from rulemine.rules.model import Model, RuleSet
from rulemine.rules.writing import prediction_text


class KnownClasses:
    """`labels` are the classes as text, and `totals` their weights in the training rows."""

    def __init__(self, rules: RuleSet, labels: list[str], totals: Floats) -> None:
        self.spec = rules.columns[str(rules.target)]
        self.places = {self.spec.key(label): place for place, label in enumerate(labels)}
        names = [prediction_text(head) for head in rules.classes or [rule.head for rule in rules.with_default]]
        places = [*map(self._place_of, names)]
        self.stated = {f"p_{name}": place for name, place in zip(names, places, strict=True)} if rules.classes else {}
        self.by_rule: dict[str | None, Floats] = {}
        if rules.model is Model.RULES:
            ids = [*(str(rules.id_of(place)) for place in range(len(places))), None]
            self.by_rule = dict(zip(ids, probabilities_by_counts(rules, places, totals / totals.sum()), strict=True))

    def _place_of(self, label: str) -> int:
        if (place := self.places.get(self.spec.key(label))) is None:
            fix = "Give `positive` only if y has two classes, and `start` only rules for classes of y."
            raise InputError(f"the rules answer {label!r}, which is not one of the classes.", "y", fix)
        return place

    def chosen(self, answers: pa.Table) -> Indices:
        """The place of each row's prediction."""
        predictions = answers["prediction"].combine_chunks().dictionary_encode()
        places = np.array([*map(self._place_of, as_text(predictions.dictionary).to_pylist())])
        return places[predictions.indices.to_numpy()]

    def probabilities(self, answers: pa.Table) -> Floats:
        """Shape (rows, classes)."""
        if self.by_rule:
            ids = answers["rule"].combine_chunks().dictionary_encode(null_encoding="encode")
            weights = np.array([self.by_rule[each] for each in ids.dictionary.to_pylist()])[ids.indices.to_numpy()]
        else:
            weights = np.zeros((len(answers), len(self.places)))
            for name, place in self.stated.items():
                weights[:, place] = answers[name].to_numpy()
        # The stated ones are rounded, and a lone class has only its confidence.
        return weights / weights.sum(axis=1, keepdims=True)
