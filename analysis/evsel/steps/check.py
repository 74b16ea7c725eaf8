"""Find every mistake that shows without reading events."""

from __future__ import annotations

from pathlib import Path

from evsel.config.loader import Settings
from evsel.errors import Problem
from evsel.events.checking import Checker, File
from evsel.report.look import check_look


def find_problems(settings: Settings, *, cores: int) -> list[Problem]:
    """Check the settings, every input file's branches, the classifiers' parameters and the labels."""
    files = [
        File(sample, path)
        for sample, paths in settings.files.items()
        for path in paths
        if Path(path).exists()
    ]
    problems = [*settings.problems, *Checker(settings).check(files, cores=cores)]
    problems += check_look(settings.analysis)
    for name, classifier in settings.analysis.classifiers.items():
        if classifier.params:
            from evsel.learn.models import check_params

            problems += check_params(name, classifier)
    return problems
