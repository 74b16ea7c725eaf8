"""The one pass from input files to event tables. Nothing else in `evsel.events` depends on it."""
