"""evsel against the scripts that an expert would write. `python -m benchmarks --help` tells how to run it."""
