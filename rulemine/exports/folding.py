"""How a language that cannot fold Unicode can still match labels as `predict` does.

It only has to recognise the few labels that the rules name, so it replaces just the characters that fold into those.
"""

import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import cache
from itertools import chain

from rulemine.data.spelling import BLANKS, TRUTH_VALUES

STYLED = range(0x1D400, 0x1F252)
"""Beyond the basic plane, these are the letters and digits in a style, such as bold or boxed."""
SPACES = "".join(blank for blank in BLANKS if blank.isspace())
_ENDINGS = {
    "-?[0-9]+": (".0", ",0"),
    "[0-9]{4}-[0-9]{2}-[0-9]{2}": (" 00:00:00", "t00:00:00", " 00:00:00.000", " 00:00:00.000000"),
    ".*:[0-9]{2}:[0-9]{2}": (".000", ".000000"),
}
"""What folding takes off the end of a whole number, a date and a time."""


def spellings(key: str, exact: bool) -> list[str]:
    """What cells with this key read, once their case and spacing are folded."""
    words = [word for word, digit in TRUTH_VALUES.items() if digit == key]
    if exact:
        return [*(each for word in words for each in (word, word.title(), word.upper())), key]
    endings = next((endings for pattern, endings in _ENDINGS.items() if re.fullmatch(pattern, key)), ())
    return [*words, key, *(key + ending for ending in endings)]


def folded(character: str) -> str:
    return " " if character.isspace() else unicodedata.normalize("NFKC", character).casefold()


@cache
def _changed_by_folding() -> dict[str, str]:
    characters = map(chr, chain(range(1, 0xD800), range(0xE000, 0x10000), STYLED))
    return {each: result for each in characters if (result := folded(each)) != each}


def variants(texts: Iterable[str]) -> dict[str, str]:
    """Each character that folds into a part of these folded texts, with that part."""
    whole = "\0".join(texts)
    return {character: part for character, part in _changed_by_folding().items() if part in whole}


def compositions(texts: Iterable[str]) -> dict[str, str]:
    """The letters of these texts that can also be written as a base and marks, by that spelling, the longest first."""
    pairs = {unicodedata.normalize("NFD", letter): letter for text in texts for letter in text}
    return {parts: pairs[parts] for parts in sorted(pairs, key=lambda each: (-len(each), each)) if len(parts) > 1}


def is_ordinary(character: str, labels: Collection[str]) -> bool:
    """Whether a variant differs only in case, is a usual space, or is how one of the labels is written."""
    is_case_only = unicodedata.is_normalized("NFKC", character) and not character.isspace()
    is_written = any(character in label + label.upper() + label.lower() for label in labels)
    return is_case_only or is_written or character in SPACES
