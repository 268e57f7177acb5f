"""What makes one model better than another: a loss, a price for conditions, constraints and a test for chance."""
