"""The result of `prove`."""

from collections.abc import Iterator
from itertools import product

from rulemine.logic.proof import Proof
from rulemine.reports.grid import Grid

TABLE_NAMES = 4
"""The most propositions for which a truth table is shown."""


def proof_blocks(proof: Proof) -> Iterator[Grid | str]:
    claim, given, against, steps = proof.claim, proof.premises, proof.counterexample, proof.steps
    names = sorted({name for formula in (*given, claim) for name in formula.names()})
    if 0 < len(names) <= TABLE_NAMES:
        rows = []
        for values in product((True, False), repeat=len(names)):
            results = [formula.value(dict(zip(names, values, strict=True))) for formula in (*given, claim)]
            is_against = all(results[:-1]) and not results[-1]
            rows.append(["T" if each else "F" for each in (*values, *results)] + ["←" * is_against])
        yield Grid([*names, *map(str, (*given, claim)), ""], rows)
        yield ""
    if steps is not None:
        yield f"Negation normal form of {claim}:" if steps else f"{claim} is in negation normal form."
        yield from (f"  {formula}    ({name})" for name, formula in steps)
        yield ""
    if against is None:
        yield f"{claim} follows from what is given." if given else f"{claim} is a tautology."
    else:
        yield f"{claim} does not follow." if given else f"{claim} is not a tautology."
        if against:
            yield "Counterexample: " + ", ".join(f"{name} = {str(value).lower()}" for name, value in against.items())
