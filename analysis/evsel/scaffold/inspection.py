"""`evsel inspect`: a file's trees, collections and branches, and the settings that they suggest."""

from __future__ import annotations

import fnmatch
import textwrap
from collections.abc import Iterable, Iterator

from evsel.config.paths import files_of
from evsel.errors import EvselError, listing, suggest
from evsel.expressions.momenta import part_spelt
from evsel.scaffold import guesses
from evsel.scaffold.contents import Contents, by_prefix

_MOST_NAMES = 60
_KINDS = {"bool": "flag", "int": "integer", "float": "float", "text": "text"}


def inspect(file: str, *, tree: str | None = None, pattern: str | None = None) -> str:
    """Describe a file or, with a `pattern`, list each branch that matches it. No event is read."""
    contents = Contents(files_of(file)[0], tree, takes_largest=True)
    if pattern is not None:
        return "\n".join(_matching(contents, pattern))
    source = contents.source
    trees = {source.tree_name: source, **contents.trees} if source.directory is not None else {}
    unusable = [name for name in contents.names if name not in contents.branches]
    blocks = {
        "Trees, with their entries": [f"{name}: {each.n_entries:,}" for name, each in trees.items()],
        "Histograms": [listing(contents.histograms, 12)],
        "Collections, for `from:`": [
            f"{prefix}: {listing(sorted(fields, key=lambda field: not part_spelt(field)), 7)}"
            for prefix, fields in contents.collections.items()
        ],
        "One value per event": _grouped(n for n, branch in contents.branches.items() if not branch.is_list),
        "Other lists": _grouped(_loose_lists(contents)),
        "Cannot be used, as they hold objects or lists of lists": [listing(unusable, 3)],
        "Likely settings": list(_settings(contents)),
    }
    where = f" in {source.tree_name}" if len(trees) > 1 else ""
    size = f"{source.n_entries:,} entries and {len(contents.names):,} branches{where}"
    parts = [f"{contents.path}: {guesses.layout_of(contents).name}, {size}"]
    parts += ["\n".join([title, *map(_wrapped, lines)]) for title, lines in blocks.items() if any(lines)]
    return "\n\n".join(
        [*parts, "--branches 'Jet*' lists branches with their types; --tree shows another tree."]
    )


def _wrapped(line: str) -> str:
    return textwrap.fill(line, 110, initial_indent="  ", subsequent_indent="      ", break_long_words=False)


def _loose_lists(contents: Contents) -> Iterator[str]:
    for prefix, names in by_prefix(name for name, each in contents.branches.items() if each.is_list).items():
        yield from () if prefix in contents.collections else names


def _grouped(names: Iterable[str]) -> list[str]:
    """All names if they are few; otherwise each large family as `HLT_* (600)`."""
    names = list(names)
    if len(names) > _MOST_NAMES:
        names = [
            name
            for prefix, group in by_prefix(names).items()
            for name in ([f"{group[0][: len(prefix) + 1]}*({len(group)})"] if prefix and group[2:] else group)
        ]
    return [listing(names, 2 * _MOST_NAMES)]


def _settings(contents: Contents) -> Iterator[str]:
    if contents.source.tree_name:
        yield f"tree: {contents.source.tree_name}"
    if ids := guesses.event_id(contents):
        yield f"event_id: [{', '.join(ids)}]"
    weight = guesses.generator_weight(contents)
    if weight is None:
        yield "# No branch looks like a weight: this is data, or unweighted simulation."
        return
    for key, guess in (("generator_weight", weight), ("sum_of_weights", guesses.sum_of_weights(contents))):
        yield f"{key}: {guess.value}" + (f"  # {guess.note}" if guess.note else "")
    if others := guesses.further_weights(contents):
        yield f"# Other weights: {listing(others, 12)}"


def _matching(contents: Contents, pattern: str) -> Iterator[str]:
    """A pattern without wildcards may stand anywhere in the name. Case does not count."""
    wanted = pattern.lower() if set(pattern) & set("*?[") else f"*{pattern.lower()}*"
    names = [name for name in contents.names if fnmatch.fnmatchcase(name.lower(), wanted)]
    if not names:
        raise EvselError(f"{contents.path}: no branch matches {pattern!r}{suggest(pattern, contents.names)}")
    width = max(map(len, names))
    for name in names:
        branch = contents.branches.get(name)
        kind = "list of " * branch.is_list + _KINDS[branch.kind] if branch else "cannot be used"
        yield f"{name:{width}}  {kind}"
