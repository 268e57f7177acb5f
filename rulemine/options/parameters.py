"""The options of `learn` as the parameters of a constructor. Each is None until it is set, as in the API."""

from collections.abc import Iterable
from dataclasses import field, make_dataclass

from rulemine.options.commands import OF_CLASSES, OF_COVERING, Learning
from rulemine.options.groups import Columns, FeatureStage, Limits, Model, SearchStage

RENAMED = {"score": "rule_score"}
"""An estimator has a method of that name."""

_OF_CELLS = ("columns", "decimal", "dates", "case", "missing_values", "jobs")
_OF_LEARNING = (name for group in (Model, Limits, Columns, FeatureStage, SearchStage) for name in group.names())
_OF_CLASSIFIERS = ["positive", *(name for name in _OF_LEARNING if name != "weights"), *_OF_CELLS]
_OF_REGRESSORS = [name for name in _OF_CLASSIFIERS if name not in (*OF_CLASSES, *OF_COVERING, "additive")]


def _parameters(title: str, names: Iterable[str]) -> type:
    types = Learning.annotations()
    fields = [(RENAMED.get(name, name), types[name], field(default=None)) for name in names]
    return make_dataclass(title, fields, namespace={"__module__": __name__}, kw_only=True, eq=False, repr=False)


ClassifierParameters = _parameters("ClassifierParameters", _OF_CLASSIFIERS)
RegressorParameters = _parameters("RegressorParameters", _OF_REGRESSORS)
