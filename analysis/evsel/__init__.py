"""Event selection for particle physics: from ROOT files to a validated cut."""

__version__ = "0.1.0.dev0"
