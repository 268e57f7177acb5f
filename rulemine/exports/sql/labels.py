"""A cell of labels in SQL, folded as `predict` folds it."""

import unicodedata
from collections.abc import Collection, Iterator, Sequence
from functools import reduce
from itertools import product

from rulemine.data.schema import Kind
from rulemine.exports import folding
from rulemine.exports.common import cannot_express, labels_named, starts_under, without_order
from rulemine.exports.sql.cells import Cell, Guard
from rulemine.exports.sql.engines import Engine
from rulemine.rules.model import Condition, Model, Op, RuleSet

MARK = "\x1f"
"""It stands for the separator, since a member of a list may hold that."""
Replacements = Sequence[tuple[str, str]]


class LabelCell(Cell):
    def __init__(self, name: str, rules: RuleSet, engine: Engine) -> None:
        super().__init__(name, rules, engine)
        self.labels = labels_named(name, rules)
        self.is_exact = self.spec.case == "keep"
        self.has_parts = self.spec.kind in (Kind.SET, Kind.HIERARCHY)
        if self.is_exact and self.has_parts and any(len(label.split()) > 1 for label in self.labels):
            raise cannot_express("SQL", f"members with spaces in {name!r}, whose spacing is kept", rules)
        self.spellings = [each for label in self.labels for each in self._spellings(label)]
        self.variants = {} if self.is_exact else folding.variants([*self.spellings, " "])
        # Some engines lower the Turkish İ to i, and `predict` does not.
        if "i" in "".join(self.spellings) and not self.is_exact:
            self.variants["İ"] = folding.folded("İ")
        self.ordinary = {old: new for old, new in self.variants.items() if folding.is_ordinary(old, self.labels)}

    @property
    def is_gap(self) -> str:
        return f"({self.column} IS NULL OR {self.spells(self.gaps.words)})"

    def is_never_true_on_gaps(self, condition: Condition) -> bool:
        condition = without_order(condition, self.spec)
        names_gap = any(each.lower() in self.gaps.words for each in self.spellings)
        return condition.op in (Op.EQ, Op.IN) and not (condition.negated or names_gap)

    def test(self, condition: Condition) -> str:
        condition = without_order(condition, self.spec)
        op, labels = condition.op, [str(value) for value in condition.values]
        if op in (Op.EQ, Op.NE, Op.IN, Op.NOT_IN):
            texts = [each for label in labels for each in self._spellings(label)]
            return f"{self._folded(texts)} {'IN' if op in (Op.EQ, Op.IN) else 'NOT IN'} {self.listed(texts)}"
        paths = starts_under(labels[0], self.spec) if op is Op.UNDER else [labels]
        texts = [MARK.join(["", *steps, ""]) for path in paths for steps in product(*map(self._spellings, path))]
        parts = self._parts(texts)
        places = (self.sql("find", s=parts, part=self.sql.string(text)) for text in texts)
        found = " OR ".join(f"{place} {'= 1' if op is Op.UNDER else '> 0'}" for place in places) or "1 = 1"
        return f"NOT ({found})" if op is Op.LACKS else f"({found})"

    def _spellings(self, label: str) -> list[str]:
        key = self.spec.key(label)
        return folding.spellings(key, self.is_exact) + list(self.sql.truth_values.get(key, ""))

    def _folded(self, texts: Collection[str]) -> str:
        """The cell, folded as far as it takes to tell whether it is one of these texts."""
        if self.is_exact:
            return self.trimmed
        cell, steps = self._with_case_folded(self.trimmed, texts)
        if " " in "".join(texts):
            cell, steps = self._with_single_spaces(cell, steps)
        return self._replaced(cell, steps)

    def _parts(self, texts: Collection[str]) -> str:
        """The members or steps of the cell, with one mark before, between and after them."""
        mark = self.sql.string(MARK)
        cell = self._replaced(self.trimmed, [(self.spec.mark, MARK)])
        if self._reads_lists:
            cell = f"CASE WHEN {self.of('is_list')} THEN COALESCE({self.of('members', mark=mark)}, '') ELSE {cell} END"
        cell = self.sql("join", s=self.sql("join", s=mark, other=cell), other=mark)
        cell, steps = self._with_single_spaces(*((cell, []) if self.is_exact else self._with_case_folded(cell, texts)))
        steps += [(f"{MARK} ", MARK), (f" {MARK}", MARK)]
        return self._replaced(cell, steps + _squeezing(MARK) if self.spec.kind is Kind.HIERARCHY else steps)

    @property
    def _reads_lists(self) -> bool:
        return self.spec.kind is Kind.SET and self.sql.has("is_list")

    def _with_case_folded(self, cell: str, texts: Collection[str]) -> tuple[str, list[tuple[str, str]]]:
        """The cell with its ASCII letters lowered, and the replacements that are still to be made in it."""
        whole = "\0".join(texts)
        letters = [(old, new) for old, new in self.ordinary.items() if not old.isascii() and not old.isspace()]
        # Those that LOWER could turn into another letter than folding does have to go before it.
        early = [(old, new) for old, new in letters if (old.lower() != new or old == "İ") and new[0] in whole]
        late = [(old, new) for old, new in letters if new in whole and (old, new) not in early]
        if self.sql.has("normalize"):
            cell = self.sql("trim_spaces", s=self.sql("normalize", s=cell))
        else:
            late += folding.compositions(texts).items()
        return self.sql("lower", s=self._replaced(cell, early)), late

    def _with_single_spaces(self, cell: str, steps: list[tuple[str, str]]) -> tuple[str, list[tuple[str, str]]]:
        if not self.sql.has("replace_pattern"):
            return cell, [*steps, *((space, " ") for space in folding.SPACES if space != " "), *_squeezing(" ")]
        return self.sql("replace_pattern", s=cell, pattern=self.sql.string(f"[{folding.SPACES}]+"), new="' '"), steps

    def _replaced(self, cell: str, steps: Replacements) -> str:
        def replace(text: str, step: tuple[str, str]) -> str:
            return self.sql("replace", s=text, old=self.sql.string(step[0]), new=self.sql.string(step[1]))

        depth = self.sql.max_nesting
        if depth and self.rules.model is Model.SUM:
            # The arithmetic around a condition takes up some of the parser's room.
            depth //= 2
        if depth is None or len(steps) <= depth:
            return reduce(replace, steps, cell)
        stages = [f"s0(v) AS (SELECT {cell})"]
        for number, first in enumerate(range(0, len(steps), depth), 1):
            stages.append(
                f"s{number}(v) AS (SELECT {reduce(replace, steps[first : first + depth], 'v')} FROM s{number - 1})"
            )
        return f"(WITH {', '.join(stages)} SELECT v FROM s{len(stages) - 1})"

    def guards(self) -> Iterator[Guard]:
        yield from super().guards()
        if self.spec.kind is Kind.SET:
            is_other = f" AND NOT {self.of('is_list')}" if self._reads_lists else ""
            yield self.of("is_bracketed") + is_other, f"this engine cannot read the lists of {self.name} as they are"
        if self.spec.kind is Kind.ORDERED:
            is_unknown = f"NOT {self.is_gap} AND {self._folded(self.spellings)} NOT IN {self.listed(self.spellings)}"
            yield is_unknown, f"a cell of {self.name} is not in its declared order"
        elif self.labels and not self.is_exact and (is_unusual := self._has_unusual_form()):
            yield is_unusual, f"a cell of {self.name} may be a label in another Unicode form; normalise it to NFKC"

    def _has_unusual_form(self) -> str:
        """Whether the cell may be one of the labels, in characters such as ａ or ﬁ that are not folded here."""
        unusual = {old for old in self.variants if old not in self.ordinary and ord(old) not in folding.STYLED}
        marks = {each for parts in folding.compositions(self.spellings) for each in parts[1:]}
        if self.sql.has("normalize"):
            unusual = {old for old in unusual if unicodedata.normalize("NFKC", old) == old}
        first, last = (self.sql.string(chr(code)) for code in (folding.STYLED[0], folding.STYLED[-1]))
        alphabet = set("".join(self.spellings)) | set(folding.SPACES)
        if not self.has_parts:
            cell = self._folded(self.spellings)
            # An engine may already have lowered an unusual character.
            unusual |= {each.lower() for each in unusual} | marks
            rest = self._after(cell, alphabet | unusual)
            return f"{self._after(cell, alphabet)} <> '' AND ({rest} = '' OR {rest} BETWEEN {first} AND {last})"
        if self.sql.has("has_any"):
            characters = "".join(sorted(unusual)) + f"{chr(folding.STYLED[0])}-{chr(folding.STYLED[-1])}"
            return self.sql("has_any", s=self.text, characters=self.sql.string(characters))
        return " OR ".join(
            f"{self.sql('find', s=self.text, part=self.sql.string(each))} > 0" for each in sorted(unusual)
        )

    def _after(self, cell: str, characters: Collection[str]) -> str:
        return self.sql("trim_start", s=cell, characters=self.sql.string("".join(sorted(characters))))


def _squeezing(character: str) -> list[tuple[str, str]]:
    """Replacements that make one of each run of a character. Each becomes a pair, and the inner ends cancel."""
    return [(character, "\2\3"), ("\3\2", ""), ("\2\3", character)]
