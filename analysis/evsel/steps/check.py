"""Find every mistake that shows without reading events."""

from __future__ import annotations

from pathlib import Path

from evsel.config.loader import Settings
from evsel.errors import Problem
from evsel.learn.models import check_model


def find_problems(settings: Settings, *, cores: int) -> list[Problem]:
    """Check the settings, every input file's branches, the classifiers' parameters and the labels."""
    # Training checks its models without the cost of importing the readers.
    from evsel.events.checking import Checker, File
    from evsel.report.look import check_look

    files = [
        File(sample, path)
        for sample, paths in settings.files.items()
        for path in paths
        if Path(path).exists()
    ]
    problems = [*settings.problems, *Checker(settings).check(files, cores=cores)]
    return [*problems, *check_look(settings.analysis), *check_models(settings)]


def check_models(settings: Settings) -> list[Problem]:
    """Check each model's class and parameters."""
    classifiers = settings.analysis.classifiers.items()
    return [
        p for name, each in classifiers for p in check_model(("classifiers", name), each, settings.folders)
    ]
