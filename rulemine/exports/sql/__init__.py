"""A SQL expression that answers for each row as `predict` does, or else stops the query."""

from rulemine.exports.sql.decisions import to_sql

__all__ = ["to_sql"]
