"""Estimators for scikit-learn. They need the extra: `pip install 'rulemine[sklearn]'`."""

from collections.abc import Collection
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from rulemine import api
from rulemine.applying.known_classes import KnownClasses
from rulemine.data.examples import by_position, class_labels, outcome_spec, with_column
from rulemine.data.schema import ColumnSpec, Kind
from rulemine.data.table import Floats
from rulemine.errors import InputError
from rulemine.notices import collecting
from rulemine.options.commands import Learning
from rulemine.options.parameters import RENAMED, ClassifierParameters, RegressorParameters
from rulemine.rules.model import RuleSet

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, validate_data
except ImportError as error:
    raise ImportError("The estimators need scikit-learn 1.6 or later: pip install 'rulemine[sklearn]'") from error

__all__ = ["RuleClassifier", "RuleRegressor"]


class _RuleEstimator(BaseEstimator):  # type: ignore[misc]
    rules_: RuleSet
    warnings_: list[str]
    n_features_in_: int
    feature_names_in_: NDArray[np.object_]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "rules_")

    def _options(self) -> dict[str, Any]:
        original = {new: name for name, new in RENAMED.items()}
        return Learning.checked({original.get(name, name): value for name, value in self.get_params(False).items()})

    def _examples(self, X: Any, y: Any, sample_weight: Any) -> tuple[pa.Table, NDArray[Any], Floats | None]:
        features = self._features(X)
        outcomes = validate_data(self, y=y)
        validate_data(self, features, outcomes, skip_check_array=True)
        check_consistent_length(features, outcomes)
        return self._table(features), outcomes, _weights(sample_weight, len(outcomes))

    def _features(self, X: Any) -> Any:
        """A frame keeps the types of its columns. Anything else becomes a matrix."""
        if _is_frame(X):
            if not len(X.columns):
                raise InputError("there are no columns.", "X", "Give at least one.")
            return X
        # Left to itself, NumPy would turn a list of numbers, gaps and labels into text.
        return check_array(X, dtype=object if isinstance(X, list) else None, ensure_all_finite=False, estimator=self)

    def _table(self, features: Any, wanted: Collection[str] | None = None) -> pa.Table:
        numbered = (f"x{place}" for place in range(self.n_features_in_))
        names = list(getattr(self, "feature_names_in_", numbered))
        return by_position(features, names, set(names if wanted is None else wanted))

    def _learn(self, table: pa.Table, name: Any, y: NDArray[Any], spec: ColumnSpec, weights: Floats | None) -> None:
        options = self._options()
        table, target = with_column(table, name if isinstance(name, str) and name.strip() else "y", y)
        if weights is not None:
            table, options["weights"] = with_column(table, "weight", weights)
        options["columns"] = {**options.get("columns", {}), target: spec}
        with collecting() as self.warnings_:
            self.rules_ = api.learn(table, target=target, **options)

    def _answers(self, X: Any) -> pa.Table:
        check_is_fitted(self)
        features = self._features(X)
        # A frame with the columns of training needs no further check, which would be much of the time for one row.
        if not (_is_frame(features) and _names_of(features) == list(getattr(self, "feature_names_in_", ()))):
            validate_data(self, features, skip_check_array=True, reset=False)
            features = self._table(features, self.rules_.body_columns)
        with collecting():
            return api.predict(self.rules_, features)


class RuleClassifier(ClassifierMixin, _RuleEstimator, ClassifierParameters):  # type: ignore[misc]
    """Short IF/THEN rules for classes: decisions, tiers with `risk=True`, or a sum with `additive=True`.

    The parameters are the options of `rulemine.learn`, with `rule_score` for `score`. X may hold labels and gaps.
    After `fit`, `rules_` is the model and `warnings_` has what the learner warned of.
    """

    classes_: NDArray[Any]

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        table, outcomes, weights = self._examples(X, y, sample_weight)
        check_classification_targets(outcomes)
        self.classes_, places = np.unique(outcomes, return_inverse=True)
        labels, spec = class_labels(self.classes_, self._options().get("missing_values", ()))
        self._learn(table, getattr(y, "name", None), outcomes, spec, weights)
        self._known = KnownClasses(self.rules_, labels, np.bincount(places, weights).astype(float))
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest class, unless `costs`, `balance` or a flagged class say otherwise."""
        answers = self._answers(X)
        return self.classes_[self._known.chosen(answers)]

    def predict_proba(self, X: Any) -> Floats:
        """Shape (rows, classes), in the order of `classes_`. For decisions they come from each rule's counts."""
        answers = self._answers(X)
        return self._known.probabilities(answers)


class RuleRegressor(RegressorMixin, _RuleEstimator, RegressorParameters):  # type: ignore[misc]
    """A short sum of IF/THEN rules for a number, in its own unit.

    The parameters are the options of `rulemine.learn` that apply to a number. X may hold labels and gaps.
    After `fit`, `rules_` is the model and `warnings_` has what the learner warned of.
    """

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        table, outcomes, weights = self._examples(X, y, sample_weight)
        numbers = check_array(outcomes, dtype=float, ensure_2d=False, ensure_min_samples=2, input_name="y")
        spec = outcome_spec(Kind.NUMERIC, self._options().get("missing_values", ()))
        self._learn(table, getattr(y, "name", None), numbers, spec, weights)
        return self

    def predict(self, X: Any) -> Floats:
        return np.array(self._answers(X)["prediction"])


def _is_frame(X: Any) -> bool:
    return hasattr(X, "columns")


def _names_of(frame: Any) -> list[Any]:
    return frame.schema.names if isinstance(frame, pa.Table | pa.RecordBatch) else list(frame.columns)


def _weights(sample_weight: Any, rows: int) -> Floats | None:
    if sample_weight is None:
        return None
    weights = check_array(sample_weight, dtype=float, ensure_2d=False, input_name="sample_weight")
    if weights.shape != (rows,):
        raise InputError(
            f"its shape is {weights.shape}, and there are {rows:,} rows.", "sample_weight", "Give one a row."
        )
    if weights.min() < 0 or not weights.any():
        raise InputError("a weight is negative, or all are zero.", "sample_weight", "Give each row 0 or more.")
    return weights
