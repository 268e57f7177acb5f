"""SQL expressions over Arrow columns. DuckDB parses and evaluates them, in a process that can be stopped."""
