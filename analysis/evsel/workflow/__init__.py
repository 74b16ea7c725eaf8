"""The Snakemake rules and what they need to start."""

from pathlib import Path

RULES = str(Path(__file__).with_name("rules.smk"))
"""The file for a Snakefile to include."""

CONFIG_VARIABLE = "EVSEL_CONFIG"
"""How `evsel run` names the analysis, so that evsel, not Snakemake, reports a mistake in its YAML."""
