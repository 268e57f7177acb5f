"""A forest of extremely randomised trees, as a teacher needs it: its answers, and how good they are."""

from dataclasses import dataclass

import numpy as np

from rulemine import tuning
from rulemine.features.axes import ScaleAxis
from rulemine.kernels.codes import Codes
from rulemine.kernels.trees import Int32s, apply_tree, count_votes, grow_tree
from rulemine.learners.problem import Problem
from rulemine.objectives.losses import Mistakes
from rulemine.parallel import in_threads

DRAWS_PER_TREE = 4099


@dataclass(frozen=True)
class Forest:
    trees: list[Int32s]
    classes: int
    held_out_mistakes: float
    """Estimated for the whole table, from rows that the trees voting on them have not seen."""

    @staticmethod
    def grow(problem: Problem, loss: Mistakes, random: np.random.Generator, jobs: int | None) -> "Forest":
        codes, rows, classes = problem.data.codes, problem.rows, problem.classes
        weights = problem.weights * loss.miss_costs[problem.labels]
        is_ordered = np.array([isinstance(axis, ScaleAxis) for axis in problem.space.axes])
        tries = min(int(tuning.SPLITS_PER_COLUMN * len(codes)) + 2, tuning.MOST_SPLITS)
        count = int(np.clip(tuning.TREE_ROWS // rows, tuning.FEWEST_TREES, tuning.MOST_TREES))
        tested = random.permutation(rows)[: tuning.TESTED_ROWS]
        # The trees take turns in which of the tested rows they leave out.
        left_out = np.arange(count * min(len(tested), rows // 5)).reshape(count, -1) % len(tested)
        draws = random.random((count, DRAWS_PER_TREE))

        def grow(number: int) -> Int32s:
            order = np.delete(np.arange(rows, dtype=np.int32), tested[left_out[number]])
            leaf_weight = float(tuning.LEAF_WEIGHT)
            return grow_tree(
                codes, is_ordered, problem.labels, weights, classes, order, tries, leaf_weight, draws[number]
            )

        trees = list(in_threads(grow, range(count), jobs))
        votes = np.full((count, len(tested)), classes, np.int32)
        np.put_along_axis(votes, left_out, np.take_along_axis(_votes(trees, codes[:, tested], 1), left_out, 1), 1)
        answers, _ = _winners(votes, classes)
        mistakes = problem.weights[tested] @ loss.costs[answers, problem.labels[tested]]
        return Forest(trees, classes, float(mistakes * rows / len(tested)))

    def answer(self, codes: Codes, jobs: int | None) -> tuple[Int32s, Int32s]:
        """The class of each row, and by how many votes it leads."""
        return _winners(_votes(self.trees, codes, jobs), self.classes)


def _votes(trees: list[Int32s], codes: Codes, jobs: int | None) -> Int32s:
    row_codes, votes = np.ascontiguousarray(codes.T), np.empty((len(trees), codes.shape[1]), np.int32)

    def vote(number: int) -> None:
        apply_tree(trees[number], row_codes, np.empty(len(row_codes), np.int32), votes[number])

    list(in_threads(vote, range(len(trees)), jobs))
    return votes


def _winners(votes: Int32s, classes: int) -> tuple[Int32s, Int32s]:
    winners, margins = np.empty((2, votes.shape[1]), np.int32)
    count_votes(votes, np.zeros(classes + 1, np.int32), winners, margins)
    return winners, margins
