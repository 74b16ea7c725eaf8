"""Find every mistake that shows without reading events."""

from __future__ import annotations

from pathlib import Path

from evsel.config.loader import Settings
from evsel.errors import Problem
from evsel.events.reading import Reader
from evsel.report.look import check_look
from evsel.steps.plan import TABLES


def find_problems(settings: Settings, *, cores: int) -> list[Problem]:
    """Check the settings, every input file's branches, the classifiers' parameters and the labels."""
    files = [
        (sample, path) for sample, paths in settings.files.items() for path in paths if Path(path).exists()
    ]
    problems = [*settings.problems, *Reader(settings, TABLES).check(files, cores=cores)]
    problems += check_look(settings.analysis)
    for name, classifier in settings.analysis.classifiers.items():
        if classifier.params:
            from evsel.learn.models import check_params

            problems += check_params(name, classifier)
    return problems
