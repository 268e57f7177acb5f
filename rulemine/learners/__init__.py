"""From single rules to classifiers and contracts, and their evaluation."""
