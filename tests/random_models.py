"""Random tiers, sums and means as JSON, and an evaluator of them that shares no code with the package."""

import generators
from hypothesis import strategies as st
from support import covers

LABELS = [
    *generators.AWKWARD,
    "WITH",
    "with 5%",
    "for",
    "AS",
    "from",
    "START",
    "averages",
    "points",
    "1.50",
    "007",
    "+5",
]
TARGETS = ["class", "with", "total price", "averages", "START", "a,b"]
KINDS = ["tiers", "class sum", "numeric sum", "means"]


@st.composite
def models(draw, kind=None, labels=LABELS, targets=TARGETS, condition=None):
    kind, target = kind or draw(st.sampled_from(KINDS)), draw(st.sampled_from(targets))
    bodies = draw(
        st.lists(st.lists(generators.conditions() if condition is None else condition, max_size=2), max_size=4)
    )
    model = {"format": "rulemine-rules", "version": 2, "target": target, "ordered": kind == "tiers"}
    model |= {"model": kind.split()[-1], "missing": {"is_true": draw(st.booleans())}}
    if kind in ("numeric sum", "means"):
        head, amounts = {"column": target, "op": "present"}, st.sampled_from([-3, 0, 0.1, 0.2, 2.5, 32000, 1e-5])
        if kind == "means":
            rules = [{"conditions": body, "head": head, "mean": draw(amounts)} for body in bodies or [[]]]
            return model | {"rules": rules}
        rules = [{"conditions": body, "head": head, "points": draw(amounts)} for body in bodies]
        return model | {"rules": rules, "start": {"head": head, "points": draw(amounts)}}

    names = draw(st.lists(st.sampled_from(labels), min_size=2, max_size=4, unique=True))
    model["classes"] = [{"column": target, "op": "=", "value": name} for name in names]
    heads = st.sampled_from(model["classes"])

    def probabilities():
        weights = [draw(st.sampled_from([1, 1, 2, 5, 92])) for _ in names]
        return {"probabilities": {name: weight / sum(weights) for name, weight in zip(names, weights, strict=True)}}

    model |= draw(
        st.sampled_from(
            [
                {},
                {"costs": [{"true": names[1], "predicted": names[0], "cost": 7}]},
                {"flag": {"class": names[-1], "from": 0.2}},
            ]
        )
    )
    if kind == "tiers":
        rules = [{"conditions": body, "head": draw(heads)} | probabilities() for body in bodies]
        return model | {"rules": rules, "default": draw(st.sampled_from(names)), "default_figures": probabilities()}
    points = st.sampled_from([-10, -2.5, 0, 5, 10, 30])
    rules = [{"conditions": body, "head": draw(heads), "points": draw(points)} for body in bodies]
    start = {"head": draw(heads)} | probabilities()
    return model | {"rules": rules, "start": start, "points_to_double_odds": draw(st.sampled_from([10, 20, 2.5]))}


def evaluated(model, row):
    """The prediction, the probabilities by class, and the numbers of the rules that gave them."""
    true = [(number, rule) for number, rule in enumerate(model["rules"], 1) if covers(model, rule, row)]
    if model["model"] == "means":
        return (true[0][1]["mean"], {}, [true[0][0]]) if true else (None, {}, [])
    if model["model"] == "tiers":
        number, rule = true[0] if true else ("default", model["default_figures"])
        return chosen(model, rule["probabilities"]), rule["probabilities"], [number]
    numbers = [number for number, _ in true]
    if "classes" not in model:
        return model["start"]["points"] + sum(rule["points"] for _, rule in true), {}, numbers
    weights = dict(model["start"]["probabilities"])
    for _, rule in true:
        weights[rule["head"]["value"]] *= 2 ** (rule["points"] / model["points_to_double_odds"])
    probabilities = {name: weight / sum(weights.values()) for name, weight in weights.items()}
    return chosen(model, probabilities), probabilities, numbers


def chosen(model, probabilities):
    flag = model.get("flag", {"class": None})
    if flag["class"] is not None and round(probabilities[flag["class"]], 9) >= flag["from"]:
        return flag["class"]
    costs = {(each["true"], each["predicted"]): each["cost"] for each in model.get("costs", [])}

    def expected_cost(said):
        return round(sum(costs.get((true, said), true != said) * share for true, share in probabilities.items()), 9)

    return min((name for name in probabilities if name != flag["class"]), key=expected_cost)
