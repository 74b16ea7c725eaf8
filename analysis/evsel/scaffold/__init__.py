"""From a user's files to a first analysis: `evsel inspect` and `evsel init`."""
