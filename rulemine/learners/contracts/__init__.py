"""`mine --all-targets`: a contract that later batches of a table can be held to."""
