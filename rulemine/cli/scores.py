import click

from rulemine.cli import invocation, options
from rulemine.cli.options import option
from rulemine.cli.results import Destination
from rulemine.errors import InputError


@click.command()
@option(
    "--counts",
    metavar="p,n,P,N",
    help="Evaluate the scores for a rule that covers p of P positives and n of N negatives.",
)
@option("--score", multiple=True, metavar="SCORE", help="Only this score or mix of scores. Repeatable.")
@option("--length", type=click.IntRange(0, 10**9), default=1, metavar="L", help="The rule's conditions. Default: 1.")
@option(
    "--features",
    type=click.IntRange(1, 10**9),
    default=100,
    metavar="F",
    help="The features that it is chosen from. Default: 100.",
)
@options.common("text", "json", "csv")
def scores(
    counts: str | None, score: tuple[str, ...], length: int, features: int, format: str | None, output: str | None
) -> None:
    """List the scores, or evaluate them on counts.

    \b
    Examples:
      rulemine scores
      rulemine scores --counts 30,5,100,200
      rulemine scores --counts 30,5,100,200 --score 'm-estimate(m=2)' --format json
    """
    import numpy as np

    from rulemine.reports.grid import Cell, Grid, to_csv
    from rulemine.scores.catalog import EQUIVALENCES, SCORES
    from rulemine.scores.combination import parse_score
    from rulemine.scores.coverage import Coverage

    destination = Destination(output, format)
    values: dict[str, Cell] = {str(part): part.description for part in SCORES.values()}
    if counts:
        p, n, positives, negatives = _parsed(counts)
        coverage = Coverage(np.array([p]), np.array([n]), positives, negatives, length, features)
        of_counts = [name for name, part in SCORES.items() if not part.traits.of_means]
        values = {name: float(parse_score(name)(coverage)[0, 0]) for name in score or of_counts}
    else:
        invocation.refuse(["score", "length", "features"], "without --counts")
    grid = Grid(["score", "value" if counts else "definition"], list(values.items()))
    legend = "q is the precision p/(p + n), π the prior P/T, c the coverage (p + n)/T, and T = P + N. Higher is better."
    alike = ["", "For fixed P and N, these rank rules alike:", *(f"- {', '.join(group)}" for group in EQUIVALENCES)]
    match destination.format:
        case "json":
            destination.write_json(values if counts else {"scores": values, "equivalences": EQUIVALENCES})
        case "csv":
            destination.write_data(to_csv(grid))
        case _:
            destination.show([grid] if counts else [grid, "", legend, *alike])


def _parsed(counts: str) -> tuple[float, float, float, float]:
    try:
        p, n, positives, negatives = map(float, counts.split(","))
        if 0 <= p <= positives < 1e15 and 0 <= n <= negatives < 1e15:
            return p, n, positives, negatives
    except ValueError:
        pass
    raise InputError(f"{counts!r} cannot be a rule's counts.", "--counts", "Give p,n,P,N with 0 ≤ p ≤ P and 0 ≤ n ≤ N.")
