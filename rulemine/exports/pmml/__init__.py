"""A PMML 4.4 document that answers for each row as `predict` does."""

from rulemine.exports.pmml.document import to_pmml

__all__ = ["to_pmml"]
