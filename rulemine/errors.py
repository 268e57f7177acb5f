"""The errors that users see."""

import math
from collections.abc import Iterable


class InputError(ValueError):
    """Bad input or wrong usage. The command line prints it and exits with status 2."""

    def __init__(self, cause: str, place: str = "", fix: str = "") -> None:
        super().__init__(cause, place, fix)
        self.cause = cause
        self.place = place
        self.fix = fix

    def __str__(self) -> str:
        where = f"{self.place}: " if self.place else ""
        return f"{where}{self.cause}\n{self.fix}".rstrip()


class RuleError(InputError):
    """A fault of the rules that shows only when they meet data. No other file would fare better."""


class NotApplicable(InputError):
    """An option that would be ignored."""

    def __init__(self, option: str, flag: str, when: str) -> None:
        super().__init__(f"it does not apply {when}.", flag, "Leave it out.")
        self.option, self.args = option, (option, flag, when)


def unknown(what: str, name: str, known: Iterable[str], place: str = "") -> InputError:
    """The error for a name that does not exist, with the nearest one that does."""
    from difflib import get_close_matches

    names = {each.casefold(): each for each in known}
    if nearest := get_close_matches(name.casefold(), names, n=1):
        fix = f"Did you mean {names[nearest[0]]!r}?"
    else:
        shown = list(names.values())
        fix = f"Choose from {', '.join(shown[:30])}{', …' if len(shown) > 30 else '.'}"
    return InputError(f"there is no {what} {name!r}.", place, fix)


def check_number(option: str, value: object, low: float, high: float, whole: bool = False) -> None:
    if isinstance(value, int | float) and low <= value <= high and (isinstance(value, int) or not whole):
        return
    noun = "a share" if high == 1 else "a whole number" if whole else "a number"
    upper = f" to {high:g}" if high < math.inf else " up"
    raise InputError(f"it cannot be {value!r}.", option, f"Give {noun} from {low:g}{upper}.")
