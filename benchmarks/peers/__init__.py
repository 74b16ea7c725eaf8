"""The analyses of the benchmark, written without evsel.

Each script runs as `python -m benchmarks.peers.NAME JOB.json`. Some run in an environment of their own, so
what they share needs only NumPy.
"""
