"""Whether a result belongs to some settings, and which of their samples a file belongs to."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from pathlib import Path

from pydantic import ValidationError

from evsel.config.analysis import Analysis
from evsel.config.loader import Settings
from evsel.config.samples import Sample
from evsel.errors import EvselError, SettingsError, listing, suggest
from evsel.events.formats.source import FileError
from evsel.events.recipe import GENERATOR_WEIGHT, recipe_for
from evsel.events.sources import open_source
from evsel.events.watched import file_state
from evsel.expressions.binding import Scope
from evsel.expressions.graph import Graph, branches_of
from evsel.report.names import Names
from evsel.reuse.diff import setting_differences
from evsel.reuse.results import Results
from evsel.steps.digests import deciding_settings
from evsel.steps.provenance import other_files

_UNNORMALISED = dict.fromkeys(["cross_section_pb", "sum_of_weights", "expected_yield"])


def refuse_other_settings(settings: Settings, results: Results) -> None:
    """The models and cuts hold only for the definitions that they were made with; `blind` is free."""
    try:
        then = Analysis.model_validate(results.provenance.settings)
    except ValidationError:
        raise EvselError(f"{results.folder} has settings that this evsel cannot read; run it again") from None
    both = [deciding_settings(each) | {"blind": None} for each in (then, settings.analysis)]
    changes = [str(each) for each in setting_differences(both[0], both[1])]
    # By name and content, since the analysis may have moved.
    old, new = (
        {(Path(path).name, content) for path, content in files.items()}
        for files in (results.provenance.other_files, other_files(settings))
    )
    changes += [f"the file {name}" for name in sorted({name for name, _ in old ^ new})]
    if changes:
        raise EvselError(
            f"{results.folder} was made with other settings: {listing(changes)}\n"
            "run the analysis again, or give the same --config as in its run"
        )


def for_files(settings: Settings, results: Results, paths: Sequence[str], chosen: str | None) -> Settings:
    """Settings that read just these files, whole, each under the samples that it belongs to."""
    analysis = settings.analysis
    is_first_data = chosen == "data" and chosen not in analysis.samples and not analysis.named("data")
    if chosen is not None and chosen not in settings.files and not is_first_data:
        raise EvselError(f"--sample: no sample {chosen!r} with files{suggest(chosen, settings.files)}")
    owners = {path: _owners(settings, results, path, chosen) for path in paths}
    # No decision depends on the normalisation or on a variation, and a new file may lack their branches.
    samples = {name: sample.model_copy(update=_UNNORMALISED) for name, sample in analysis.samples.items()}
    if strangers := [path for path, names in owners.items() if not names]:
        name = chosen if chosen and chosen in settings.files else _data_sample(settings, strangers[0])
        if chosen is None:
            _refuse_simulation(settings, strangers, name)
        samples.setdefault(name, Sample(role="data", files=strangers))
        owners |= {path: [name] for path in strangers}
    files = {name: own for name in samples if (own := [path for path in paths if name in owners[path]])}
    changed = analysis.model_copy(update={"samples": samples, "systematics": {}, "max_events": None})
    return replace(settings, analysis=changed, files=files, problems=[])


def _owners(settings: Settings, results: Results, path: str, chosen: str | None) -> list[str]:
    """The samples that list a file, or were made from it wherever it lay then."""
    size, inputs, samples = file_state(path)[1], results.provenance.inputs, settings.analysis.samples
    names = [
        name
        for name, listed in settings.files.items()
        if path in listed
        or any(each.size == size and _identity(path, each.tree) == each.identity for each in inputs[name])
    ]
    if not names or chosen in names:
        return [name for name in names if name == chosen]
    if chosen is not None:
        raise EvselError(
            f"{path} is a file of {listing(map(repr, names))}, not of {chosen!r}; remove --sample"
        )
    names = [name for name in names if samples[name].is_counted] or names
    if len({samples[name].tree or settings.analysis.tree for name in names}) > 1:
        raise EvselError(f"{listing(map(repr, names))} read different trees of {path}; choose with --sample")
    return names


def _identity(path: str, tree: str) -> str | None:
    with suppress(FileError):
        return open_source(path, tree or None).identity
    return None


def _refuse_simulation(settings: Settings, paths: Sequence[str], data: str) -> None:
    """Taken as data, simulation would get the wrong folds, and lose events whose ids other files repeat."""
    analysis = settings.analysis
    simulated = [name for name in settings.files if analysis.samples[name].is_simulated]
    weighted = filter(analysis.generator_weight_of, simulated)
    recipes = {r.weights[GENERATOR_WEIGHT].text: r for r in (recipe_for(settings, n) for n in weighted)}
    for path, recipe in product(paths, recipes.values()):
        # A file that cannot be read is reported when its turn comes.
        with suppress(FileError, SettingsError):
            scope = Scope(
                Graph(), open_source(path, recipe.tree.text if recipe.tree else None), recipe.definitions
            )
            if found := branches_of([scope.literal().value(recipe.weights[GENERATOR_WEIGHT])]):
                raise EvselError(
                    f"{path} is no file of the analysis and would count as data, but it has the generator "
                    f"weight {listing(found)}; give --sample with one of {listing(simulated, 12)}, "
                    f"or --sample {data} if it is data"
                )


def _data_sample(settings: Settings, path: str) -> str:
    """The definitions of data. An analysis that has none gets a sample for them."""
    names = settings.analysis.named("data")
    if not names and settings.analysis.eras:
        raise EvselError(f"{path} is no file of the analysis, so it has no era; choose a --sample")
    if len({recipe_for(settings, name).key() for name in names}) > 1:
        raise EvselError(
            f"{path} is no file of the analysis, whose data samples differ in their definitions; "
            f"choose one of {listing(names, 12)} with --sample"
        )
    return names[0] if names else Names(name.casefold() for name in settings.analysis.samples).claim("data")
