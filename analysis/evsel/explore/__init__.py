"""Projections, clusters and anomalies: arrays in, records out."""
