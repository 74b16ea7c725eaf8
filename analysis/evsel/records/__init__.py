"""The results of an analysis, as plain records that go to JSON and back.

A number that is blinded, or that needs an unknown cross section, is None. No record holds NaN.
Labels, units and colours are not here: they come from the settings when a record is drawn.
"""
