"""One module per workflow rule: read, compute, write."""
