"""Learn short IF/THEN rules from tables, and hold data to them."""

from importlib import import_module
from typing import Any

_PUBLIC = {
    "rulemine.api": (
        *("learn", "mine", "predict", "evaluate", "check", "lint", "diff", "export"),
        *("prove", "list_scores", "list_features", "plot", "init"),
        *("learn_report", "mine_report", "evaluate_report", "check_report"),
    ),
    "rulemine.checking.check": ("Report",),
    "rulemine.errors": ("InputError",),
    "rulemine.evaluation.trials": ("Evaluation",),
    "rulemine.learners.survey": ("Surveys",),
    "rulemine.logic.diff": ("Comparison",),
    "rulemine.logic.lint": ("Findings",),
    "rulemine.logic.proof": ("Proof",),
    "rulemine.reports.documents": ("HtmlReport", "Picture"),
    "rulemine.rules.files": ("load", "parse_rules", "save"),
    "rulemine.rules.model": ("RuleSet",),
    "rulemine.rules.text_form": ("to_text",),
    "rulemine.scores.listing": ("Scores",),
}
"""`tools/stubs.py` writes `__init__.pyi` from this, for editors and type checkers."""
_MODULES = {name: module for module, names in _PUBLIC.items() for name in names}

__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    """Each name is imported when it is first used, so that the command line starts quickly."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return __all__
