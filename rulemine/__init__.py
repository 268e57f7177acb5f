"""Learn short IF/THEN rules from tables, and hold data to them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rulemine.errors import InputError

if TYPE_CHECKING:
    from rulemine.api import check, diff, evaluate, export, learn, lint, mine, predict
    from rulemine.rules.files import load, parse_rules, save
    from rulemine.rules.model import RuleSet
    from rulemine.rules.text_form import to_text

__all__ = [
    "InputError",
    "RuleSet",
    "check",
    "diff",
    "evaluate",
    "export",
    "learn",
    "lint",
    "load",
    "mine",
    "parse_rules",
    "predict",
    "save",
    "to_text",
]


def __getattr__(name: str) -> Any:
    """The API is imported when it is first used, so that the command line starts quickly."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("rulemine.api"), name, None) or getattr(import_module("rulemine.rules.files"), name)
