"""The Snakemake rules and what they need to start."""
