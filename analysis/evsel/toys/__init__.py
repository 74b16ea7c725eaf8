"""Seeded generators of ROOT files."""
