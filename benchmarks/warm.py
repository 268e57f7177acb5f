"""The estimators in a process that has used them before, as in a grid search or a service."""

import timeit
from collections.abc import Callable, Iterator
from functools import partial
from statistics import median
from typing import Any

from planted import planted_table, with_number

from rulemine.sklearn import RuleClassifier, RuleRegressor

ROWS = 1000
CALLS_OF_A_RUN = 5


def calls() -> Iterator[tuple[str, Callable[[], Any]]]:
    frame = with_number(planted_table(ROWS, seed=1)).to_pandas()
    X = frame.drop(columns=["class", "amount"])
    estimators = {
        "decisions": (RuleClassifier(), frame["class"]),
        "tiers": (RuleClassifier(risk=True), frame["class"]),
        "a scorecard": (RuleClassifier(additive=True), frame["class"]),
        "a number": (RuleRegressor(), frame["amount"]),
    }
    for name, (estimator, y) in estimators.items():
        estimator.fit(X, y)
        yield f"fit {name}", partial(estimator.fit, X, y)
        yield f"predict {name}, one row", partial(estimator.predict, X[:1])
        yield f"predict {name}, 100 rows", partial(estimator.predict, X[:100])


def milliseconds(call: Callable[[], Any], runs: int) -> float:
    return 1000 * median(timeit.repeat(call, number=1, repeat=CALLS_OF_A_RUN * runs))
