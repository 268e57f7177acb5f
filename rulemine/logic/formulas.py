"""Propositional formulas: reading, writing, truth values and negation normal form."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from rulemine.errors import InputError
from rulemine.limits import MAX_FORMULA_PARTS, MAX_NESTING
from rulemine.rules.cursor import Cursor
from rulemine.rules.tokens import Token

SPELLINGS = {
    "⊤": ("true",),
    "⊥": ("false",),
    "¬": ("not", "!", "~"),
    "∧": ("and", "&&", "&", "/\\"),
    "↑": ("nand", "⊼"),
    "∨": ("or", "||", "\\/"),
    "↓": ("nor", "⊽"),
    "→": ("implies", "->", "=>", "⇒"),
    "≡": ("iff", "<->", "<=>", "↔", "⇔"),
    "(": ("（",),
    ")": ("）",),
}
LEVELS = (("≡",), ("→",), ("∨", "↓"), ("∧", "↑"))
"""From the loosest binding to the tightest."""
TRUTH: dict[str, Callable[[Sequence[bool]], bool]] = {
    "⊤": lambda _: True,
    "⊥": lambda _: False,
    "¬": lambda parts: not parts[0],
    "∧": all,
    "↑": lambda parts: not all(parts),
    "∨": any,
    "↓": lambda parts: not any(parts),
    "→": lambda parts: parts[1] or not parts[0],
    "≡": lambda parts: parts[0] == parts[1],
}

_SIGN_OF = {spelling: sign for sign, spellings in SPELLINGS.items() for spelling in (sign, *spellings)}
_TOKEN = re.compile(r"\w[\w']*+|" + "|".join(map(re.escape, sorted(_SIGN_OF, key=len, reverse=True))) + r"|\S")


class Formula(NamedTuple):
    sign: str
    """A connective, or else the name of a proposition."""
    parts: tuple["Formula", ...] = ()

    def names(self) -> Iterator[str]:
        if self.sign not in TRUTH:
            yield self.sign
        for part in self.parts:
            yield from part.names()

    def value(self, truth: Mapping[str, bool]) -> bool:
        return TRUTH[self.sign]([part.value(truth) for part in self.parts]) if self.sign in TRUTH else truth[self.sign]

    def __str__(self) -> str:
        parts = [f"({part})" if len(part.parts) > 1 else str(part) for part in self.parts]
        return f" {self.sign} ".join(parts) if len(parts) > 1 else self.sign + "".join(parts)


def negation(formula: Formula) -> Formula:
    return Formula("¬", (formula,))


def parse_formula(text: str, source: str) -> Formula:
    parser = _Parser(_tokens(text), text, source, "A formula looks like: (p -> q) and not r.")
    if stroke := next((token for token in parser.tokens if token.text == "|"), None):
        raise parser.fault("a lone | is NAND to logicians and OR to programmers.", stroke, "Write nand, or write or.")
    formula = parser.formula(0, 0)
    if parser.peek().kind != "end":
        raise parser.error("a connective")
    return formula


def _tokens(text: str) -> Iterator[Token]:
    lines = text.split("\n")
    for number, line in enumerate(lines, 1):
        for match in _TOKEN.finditer(line):
            sign = _SIGN_OF.get(match[0].lower())
            is_name = sign is None and re.match(r"\w", match[0])
            yield Token("quoted" if is_name else "sign", sign or match[0], number, match.start())
    yield Token("end", "", len(lines), len(lines[-1]))


class _Parser(Cursor):
    def formula(self, level: int, depth: int) -> Formula:
        if level == len(LEVELS):
            return self.atom(depth)
        parts = [self.formula(level + 1, depth)]
        if not (sign := self.accept(*LEVELS[level])):
            return parts[0]
        if sign in "→≡":
            return Formula(sign, (parts[0], self.formula(level, depth + 1)))
        parts.append(self.formula(level + 1, depth))
        while sign in "∧∨" and self.accept(sign):
            parts.append(self.formula(level + 1, depth))
        if self.peek().key in LEVELS[level]:
            raise self.fault("with NAND and NOR the grouping matters.", self.peek(), "Add brackets.")
        return Formula(sign, tuple(parts))

    def atom(self, depth: int) -> Formula:
        if depth > MAX_NESTING:
            raise self.fault(f"this nests deeper than the limit of {MAX_NESTING}.", self.peek(), "Flatten it.")
        match self.accept("¬", "(", "⊤", "⊥"):
            case "¬":
                return negation(self.atom(depth + 1))
            case "(":
                inner = self.formula(0, depth + 1)
                self.expect(")")
                return inner
            case None:
                return Formula(self.take_word("a proposition").text)
            case constant:
                return Formula(constant)


def normal_form_steps(formula: Formula) -> list[tuple[str, Formula]]:
    """The steps to negation normal form that change something, each with its name."""
    if _expanded_size(formula) > MAX_FORMULA_PARTS:
        cause = f"its normal form has more parts than the limit of {MAX_FORMULA_PARTS:,}."
        raise InputError(cause, "--steps", "Each ≡ doubles what is inside it. Leave out --steps.")
    steps = []
    for name, signs in (("remove ≡", "≡"), ("remove →", "→"), ("remove ↑ and ↓", "↑↓")):
        changed = _rewritten(formula, signs)
        if changed != formula:
            steps.append((name, changed))
            formula = changed
    changed = _pushed_in(formula, negated=False)
    if changed != formula:
        steps.append(("De Morgan, double negation", changed))
    return steps


def _expanded_size(formula: Formula) -> int:
    return 1 + sum(map(_expanded_size, formula.parts)) * (2 if formula.sign == "≡" else 1)


def _rewritten(formula: Formula, signs: str) -> Formula:
    parts = tuple(_rewritten(part, signs) for part in formula.parts)
    if not parts or formula.sign not in signs:
        return Formula(formula.sign, parts)
    match formula.sign:
        case "≡":
            return Formula("∧", (Formula("→", parts), Formula("→", parts[::-1])))
        case "→":
            return Formula("∨", (negation(parts[0]), parts[1]))
        case _:
            return negation(Formula("∧" if formula.sign == "↑" else "∨", parts))


def _pushed_in(formula: Formula, negated: bool) -> Formula:
    duals = {"∧": "∨", "∨": "∧", "⊤": "⊥", "⊥": "⊤"}
    if formula.sign == "¬":
        return _pushed_in(formula.parts[0], not negated)
    if formula.sign not in duals:
        return negation(formula) if negated else formula
    parts = tuple(_pushed_in(part, negated) for part in formula.parts)
    return Formula(duals[formula.sign] if negated else formula.sign, parts)
