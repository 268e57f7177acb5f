import click

from rulemine.cli import invocation, options
from rulemine.cli.options import option
from rulemine.cli.results import Destination


@click.command()
@click.argument("formula")
@option("--given", multiple=True, metavar="FORMULA", help="A premise. Repeatable.")
@option("--steps", is_flag=True, help="Show the steps to negation normal form.")
@options.common("text", "json")
def prove(formula: str, given: tuple[str, ...], steps: bool, format: str | None, output: str | None) -> None:
    """Decide a tautology, or an entailment.

    The connectives, from the tightest, are not; and, nand; or, nor; ->; <->. They may also be written
    ¬ ∧ ↑ ∨ ↓ → ≡, with ⊤ and ⊥ for true and false. If the formula does not follow, it shows a
    counterexample, and the exit status is 1.

    \b
    Examples:
      rulemine prove --given 'p -> q' --given 'q -> r' 'p -> r'
      rulemine prove 'not (p and q) <-> not p or not q' --steps
    """
    from rulemine import api
    from rulemine.reports.proofs import proof_blocks

    destination = Destination(output, format)
    proof = api.prove(formula, given=given, steps=steps)
    if destination.format == "json":
        shown = [{"step": name, "formula": str(result)} for name, result in proof.steps or ()]
        destination.write_json({"follows": proof.follows, "counterexample": proof.counterexample, "steps": shown})
    else:
        destination.show(proof_blocks(proof))
    invocation.finish(proof.follows)
