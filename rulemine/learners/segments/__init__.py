"""`mine`: rules that each stand alone, for a class or for the mean of a number."""
