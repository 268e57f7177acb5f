"""A file's rows as SQL expressions see them. It is imported only when there is an expression."""
