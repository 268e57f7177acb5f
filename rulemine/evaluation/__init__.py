"""How well rules do on rows: folds, trials and their figures."""
