"""The constants that were chosen by measurement. docs/benchmarks.md shows what is lost without each mechanism."""

# The price of decisions

MISTAKES_PER_BIT = 0.15
NOISE_SCALE = 0.16
"""The price grows with the logarithm of the mistakes per bit, in this unit, so large tables keep weak rules."""
LEAST_NOISE = 0.06
"""Mistakes per bit that are assumed on top of those seen, so that bits are never free."""
EMPTY_LIST_BITS = 10

# Evidence

EVIDENCE_PER_BIT = 0.6
"""It is below 1 because rules overlap, so there are far fewer chances than there are rules."""
FEW_ROWS = 100
"""Below this, less and less evidence is asked for, so that a textbook's table is still fitted."""

# Rows and thresholds

SEARCH_ROWS = 30_000
"""A model takes its shape on at most so many rows, and is finished on all."""
MOST_ROWS = 1_000_000
"""More rows than this no longer change a short model, so a sample of this size stands for all."""
ALL_THRESHOLDS, FEWEST_THRESHOLDS = 8_000, 15
"""The columns of a wide table share so many thresholds, and each gets at least the fewest."""
FINE_BITS = 4
"""What a threshold takes on top if it is finer than the round ones that the search began with."""

# The search for one body

GROWING_ROWS = 300
"""So many rows of each side are enough to choose a condition that will be polished afterwards."""
BITS_IN_GROWTH = 0.25
WORTH_POLISHING = 0.8
"""These two end a hopeless growth early, which saves a third of the time."""
MOST_DAMPING, DAMPING_RANGE = 0.3, 300.0
"""Each growth draws a damping from this range, so that some go for wide covers and others for pure ones."""

# The passes over a list

COVERING_RULES = 32
"""Covering starts a list with about so many rules. The optimiser adds further ones faster."""
LARGE_CLASS = 0.1
"""Where the largest class has less than this share, it hardly matters which class is the default."""
STARTING_PASSES, SHAPING_PASSES, FINISHING_PASSES, TAUGHT_PASSES = 1, 1, 2, 3
"""The most on each start, on the better start, on all the rows, and with the teacher."""
SETTLED = 0.03
"""A pass that gains less than this share of the list's price is the last."""
ON_TOP = 0.2
"""The share of new rules that are tried at the top of the list, and not just above the rule at fault."""
LONG_LIST = 48
"""From so many rules on, the halves of a list hardly get in each other's way."""

# The forest that teaches decisions

STEADY_ROWS = 300
"""From so many rows for each condition on, the teacher fades out, since it no longer changes the accuracy."""
NEARLY_EXACT = 0.03
"""Below this share of the default's mistakes it fades out too, since it would only lengthen the list."""
SEPARATION = 5
"""The teacher has no say on a class if naming its rows takes so many times the bits of rules that separate it."""
USELESS_TEACHER = 6
"""A forest is of no use if its mistakes exceed the list's by so many times the list's price."""
TEACHER_SHARE = 0.65
"""The share of the weight that goes to made-up rows."""
TAUGHT_PRICE = 0.4
"""What is left of the price under a teacher that is trusted in full."""
MADE_UP_ROWS = 4_000
"""There are so many on top of one for each real row."""
MIXED_SHARE, MIXING_ROWS = 0.5, 1_000
"""The share of a made-up row's cells that come from a second row. It has halved at so many real rows."""
MOVED_RANKS = 0.04
"""The standard deviation by which a number moves, as a share of its column's ranks."""
FEWEST_TREES, MOST_TREES, TREE_ROWS = 10, 50, 250_000
"""The trees together see about so many rows."""
SPLITS_PER_COLUMN, MOST_SPLITS = 0.3, 40
"""How many random splits a node chooses from."""
LEAF_WEIGHT = 3
TESTED_ROWS = 2_000

# Sums

NATS_PER_BIT = 0.104
NATS_PER_FURTHER_CONDITION = 6
LOGISTIC_SHARE_PER_CONDITION = 0.0005
SQUARED_SHARE_PER_CONDITION = 0.0001
LOGISTIC_SHRINKAGE = 12.0
SQUARED_SHRINKAGE = 5.0
LARGE_POINTS = 1.0
FEWEST_ROWS = 5
TERM_LENGTH = 4
SUM_PASSES = 4
SUM_TRIES = 1
NEW_TRIES = 0
NEW_TERMS = 10
NEW_TERM_SHARE = 0.5
STEMS = 0
GROW = 0

# Tiers

TIER_NATS_PER_BIT = 0.07
TIER_SHARE_PER_CONDITION = 0.005
TIER_SMOOTHING = 2.0
TRIED_ODDS = 2
NEW_TIERS = 4
POW = 1
AS_EXCEPTION = 0.3
TGROW = 1
TIER_TRIES = 2
TIER_LENGTH = 5
TIER_PASSES = 5
TIER_TEACHER_SHARE = 0.7
TEACHER_CASES = 30
MOST_PULL = 3
PRIOR_ROWS = 2
TAIL_SHARE = 0.02
EXTREME_SPANS = 3
SUM_SETTLED = 0.002
TIER_ROWS = 30_000
TEACHER_SIMPLICITY = 1
POLICY_PRICE = 0.01
SAYS_LITTLE = 0.1
POLICY_BIT = 0.03
SET_FACTOR = 3
TSET = 3
