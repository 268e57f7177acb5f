"""Predicting a few rows at a time, as a service does. What does not depend on the rows is worked out once."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import pyarrow as pa

from rulemine.applying.plain_cells import few_rows, plain_table
from rulemine.applying.prediction import list_answers, prediction_type, sum_answers, with_type
from rulemine.rules.apply import decide
from rulemine.rules.bare_words import doubts, has_bare_words
from rulemine.rules.model import Model, RuleSet

MODELS_KEPT = 16


def predict_few_rows(rules: RuleSet, data: Any) -> pa.Table | None:
    """None unless the data is a small table in memory whose cells are plain."""
    return _first_of(_Prepared(rules)).predict(data)


@dataclass(eq=False)
class _Prepared:
    """Two are equal if they hold the very same rules, which cannot change."""

    rules: RuleSet

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Prepared) and other.rules is self.rules

    def __hash__(self) -> int:
        return id(self.rules)

    @cached_property
    def _names(self) -> list[str]:
        self.rules.require_target()
        return self.rules.body_columns

    @cached_property
    def _has_bare_words(self) -> bool:
        return has_bare_words(self.rules)

    @cached_property
    def _type(self) -> pa.DataType | None:
        return prediction_type(self.rules)

    @cached_property
    def _list_answers(self) -> pa.Table:
        return with_type(list_answers(self.rules), self._type)

    def predict(self, data: Any) -> pa.Table | None:
        if (few := few_rows(data, self._names)) is None:
            return None
        rules = self.rules
        table = plain_table(few, self._names, rules.columns)
        if table is None or not few.names or (self._has_bare_words and any(doubts(rules, [*map(str, few.names)]))):
            return None
        if rules.model is not Model.SUM:
            return self._list_answers.take(decide(rules, table) % len(self._list_answers))
        return with_type(sum_answers(rules, table), self._type)


@lru_cache(maxsize=MODELS_KEPT)
def _first_of(prepared: _Prepared) -> _Prepared:
    """The equal one that came first, with what it has worked out since."""
    return prepared
