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
    from rulemine.logic.formulas import normal_form_steps, parse_formula
    from rulemine.logic.solver import counterexample
    from rulemine.reports.proofs import proof_blocks

    destination = Destination(output, format)
    claim = parse_formula(formula, "the formula")
    premises = [parse_formula(each, "--given") for each in given]
    against = counterexample(claim, premises)
    rewritten = normal_form_steps(claim) if steps else None
    if destination.format == "json":
        shown = [{"step": name, "formula": str(result)} for name, result in rewritten or ()]
        destination.write_json({"follows": against is None, "counterexample": against, "steps": shown})
    else:
        destination.show(proof_blocks(claim, premises, against, rewritten))
    invocation.finish(against is None)
