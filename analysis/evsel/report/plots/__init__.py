"""Plot functions: each takes a record and a `Look`, and returns a matplotlib figure."""
