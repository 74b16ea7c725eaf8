"""Checks that need several settings at once. One that needs a single block is a validator of its model."""
