"""Find every mistake that shows without reading events."""

from __future__ import annotations

from pathlib import Path

from evsel.config.classifiers import Learning
from evsel.config.loader import Settings
from evsel.config.paths import is_url
from evsel.errors import Key, Problem, SettingsError
from evsel.events.recipe import recipe_for
from evsel.learn.models import check_model


def find_problems(settings: Settings, *, cores: int) -> list[Problem]:
    """Check the settings, every input file's branches, the classifiers' parameters and the labels."""
    # Training checks its models without the cost of importing the readers.
    from evsel.events.reading.checking import Checker, File
    from evsel.report.look import check_look

    files = [
        File(sample, path)
        for sample, paths in settings.files.items()
        for path in paths
        if is_url(path) or Path(path).exists()
    ]
    problems = [*settings.problems, *Checker(settings).check(files, cores=cores)]
    return [*problems, *check_look(settings.analysis), *check_models(settings), *check_methods(settings)]


def check_methods(settings: Settings) -> list[Problem]:
    """Check the library and the parameters of each method under `explore`."""
    if not settings.analysis.explore:
        return []
    from evsel.explore.running import check_method

    methods = settings.analysis.explorations.items()
    return [p for name, each in methods for p in check_method(("explore", "methods", name), each)]


def check_models(settings: Settings) -> list[Problem]:
    """Check each model's class and parameters, and the expressions that use calibrations."""
    analysis = settings.analysis
    models: dict[Key, Learning] = {("classifiers", name): each for name, each in analysis.classifiers.items()}
    models |= {("calibrations", name): each for name, each in analysis.calibrations.items()}
    problems = [
        problem for key, each in models.items() for problem in check_model(key, each, settings.folders)
    ]
    for sample in settings.files if analysis.calibrations else ():
        from evsel.events.calibrated import LateProgram
        from evsel.events.reading.leaks import dividing_cuts

        try:
            late = LateProgram(recipe_for(settings, sample)).decisions
            problems += dividing_cuts(analysis, {name: node for name, (_, node) in late.items()})
        except SettingsError as error:
            problems += error.problems
    return problems
