"""The constants that were chosen by measurement. docs/benchmarks.md shows what the main mechanisms are worth."""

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
MOST_ROWS = 300_000
"""More rows than this no longer change a short model, so a sample of this size stands for all."""
HELD_CELLS = 25_000_000
"""Of a larger table only the sample is held, and the rows are read again to be counted."""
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
STARTING_PRICE, STARTING_FAILURES = 0.1, 4
"""In the second start, rules cost this share of their price, and a class ends after so many fruitless tries."""
STARTING_PURITY = 3
"""Its mistakes count so many times, since pure rules are a better start than wide ones where the concept is exact."""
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

NATS_PER_BIT = 0.07
"""A tenth of the 0.69 that coding theory asks for, since shrinkage makes a rule that is only luck nearly harmless."""
NATS_PER_FURTHER_CONDITION = 6
LOGISTIC_SHARE_PER_CONDITION, SQUARED_SHARE_PER_CONDITION = 5e-4, 4e-5
"""Of the loss that the whole sum saves. A number needs more rules, since each is only a step of a smooth curve."""
SET_FACTOR = 2.5
"""Bits are cheap in sums and tiers, but every label of a value set can gain by luck, so its bits count this often."""
LOGISTIC_SHRINKAGE, LARGE_LOG_ODDS = 12.0, 1.0
SQUARED_SHRINKAGE, LARGE_DEVIATIONS = 60.0, 3.0
"""The curvature that pulls small points to zero, and the size from which points are believed more and more."""
SHRINKAGE_BY_NOISE = 16
"""A numeric sum is shrunk by at most this, times the variance of its errors over the mean square of its points."""
CLEAR_EVIDENCE_PER_BIT, CLEAR_PASSES = 1.3, 2
"""A sum begins with the rules that clearly beat chance."""
STRETCHES, WEAK_EFFECTS = 8, 2.5
"""It goes on to weaker ones if its residuals differ between so many stretches of the columns, by this z-score."""
CLEAR_GAP = 2.0
"""It also does if its rules, times the logarithm of the least margin by which one is clear, are fewer than this."""
HIDDEN_STARTS = 40
"""If it does not, so many conditions are tried as the start of a rule that is too narrow to show in one column."""
FEWEST_ROWS = 10
"""A rule of a sum covers about so many rows at least."""
TERM_LENGTH = 4
"""The default of --max-length in sums and tiers."""
SUM_PASSES, SUM_SETTLED = 4, 0.001
"""A pass that saves less than this share of what has been saved so far is the last."""
NEW_TERMS, NEW_TERM_SHARE = 10, 0.5
"""A pass adds at most so many rules for each output, and this share of those that are there."""
TAIL_SHARE, EXTREME_SPANS = 0.02, 3
"""Without this share at each end, a target's values have a span. Those so many spans further out are extreme."""

# Tiers and policies

TIER_TEACHER_SHARE = 0.8
"""The share of each row's weight that goes to the classes which the sum expects."""
TAUGHT_ROWS = 15_000
"""The teacher takes most of the noise out of the rows, so this many are enough to shape tiers."""
TIER_NATS_PER_BIT, TIER_SHARE_PER_CONDITION = 0.06, 0.003
TIER_SMOOTHING = 2.0
"""Rows of the usual mix of classes that are added to each tier while it is searched for."""
TIER_PASSES, NEW_TIERS = 6, 4
"""A pass tries so many new tiers, and one more for each that is there."""
AS_EXCEPTION = 0.3
"""The share of new tiers that start from the body of the tier which they split."""
TEACHER_CASES, MOST_TEACHER_ROWS = 50, 3
"""In a tier's probability the sum counts as so many cases, and as at most so many times the tier's own rows."""
POLICY_PRICE_PER_BIT, POLICY_SHARE_PER_CONDITION = 0.03, 0.01
"""In rows caught, and as a share of all that the list gains."""
SAYS_LITTLE = 0.1
"""Decisions that avoid less than this share of the default's mistakes give way to tiers."""

# Segments

FINDING_EVIDENCE_PER_BIT = 0.8
"""What a finding needs beyond the earlier ones, and each of its conditions beyond the others."""
REFINING_ROUNDS, REFINING_BITS, REFINING_GAIN = 3, 6, 0.03
"""A threshold moves if the rows in between differ by so many bits, and the score rises by this share."""
ROUNDING_BITS = 4
"""The evidence that a finding may give up for a rounder threshold."""
NEARLY_AS_GOOD = 0.9
"""Of the thresholds that bring this share of the best one's gain, the roundest is taken."""

# Contracts

FALSE_ALARMS = 0.01
FILE_STRETCHES, STRETCH_ROWS = 8, 100
"""One file is cut into at most so many stretches, of at least so many rows."""
BATCH_SPREADS = 3
"""A tolerance lies so many standard deviations of the batches below the worst of them."""
GAP_ALLOWANCE, RANGE_ALLOWANCE, LABEL_ALLOWANCE = 0.02, 0.001, 0.01
REPEAT_ALLOWANCE, RELATION_ALLOWANCE, RULE_ALLOWANCE = 0.01, 0.002, 0.01
"""The share of rows that may break each kind of line, even if none has so far."""
THRESHOLD_ALLOWANCE = 0.05
"""The same for what may be a mere tendency: a rule with a threshold, or an ordering of numbers that never meet."""
STEADY_SPREAD = 0.02
"""A share is steady if it differs this little between batches. It is in radians, and so 2 points at one half."""
SHIFTING_WIDTHS, MOVING_WIDTHS = 0.15, 0.75
"""A number shifts or moves if its batches' medians lie so many times the width of a batch apart."""
LEAST_FILLED = 0.03
"""A column with fewer values than this in some batch may have none in the next."""
RANGE_TAIL = 0.005
"""This share at each end of a batch does not widen a range."""
STEADY_MARGIN, SHIFTING_MARGIN = 1.5, 3
"""A bound lies at least so many widths of the values beyond them."""
MOVING_FACTOR = 20
"""A number that moves may grow at least so many times. That still catches a unit of a hundredth."""
MOST_LABELS, LONGEST_LABEL = 30, 100
"""A list with more labels, or with more characters in one, is no longer read by anyone."""
LEAST_KNOWN_LABELS = 0.7
"""A list of labels with a lower tolerance catches too little to be worth its line."""
COMMON_LABEL = 0.1
"""The share from which the commonest label has to occur."""
EXPECTED_ROWS, LONGEST_WAITS = 15, 3
"""A batch has to vary, or to hold a label, once it should have so many such rows and is so many longest waits long."""
ROW_COUNT_FACTOR = 3
"""A batch may be at least so many times smaller than the smallest, and twice that larger than the largest."""
KEY_EVIDENCE, KEY_ROWS = 50, 1_000
"""Columns are a key if chance would have repeated so many values. An identifier needs only so many rows."""
LEAST_KEY_SHARE = 0.9
ALWAYS, LEAST_RELATION_SHARE = 0.998, 0.85
"""An ordering or a sum holds on the first share of the rows, and has a tolerance of at least the second."""
REACHED_LIMIT = 0.01
"""Two numbers meet if they are equal on this share of the rows."""
TELLING_ORDERING, MOST_ORDERINGS = 0.05, 10
"""Once a column is shuffled, an ordering has to fall this far below its tolerance."""
