"""The errors that a user can cause and mend. Anything else is a bug, and shows a traceback."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

Key = tuple[str | int, ...]
"""The path to a setting, such as ``("objects", "jets", "keep")``."""

USER_ERROR_STATUS = 65
"""The exit status after a user's mistake: EX_DATAERR."""


class EvselError(Exception):
    """A mistake in the settings or the input. The message says what to do about it."""


@dataclass(frozen=True)
class Problem:
    """One mistake, at one setting."""

    key: Key
    message: str
    echoes: tuple[str, ...] = ()
    """The top-level settings of which a mistake can cause this one, and would then be the only one shown."""


class SettingsError(EvselError):
    """Mistakes whose keys are known. `evsel.config.origins.Origins.explain` adds file and line."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(dict.fromkeys(problems))
        super().__init__(self.problems)

    @classmethod
    def at(cls, key: Key, message: str) -> SettingsError:
        """Make the error for a single mistake."""
        return cls([Problem(key, message)])

    def __str__(self) -> str:
        return "\n".join(f"{spell_key(problem.key)}: {problem.message}" for problem in self.problems)


@contextmanager
def blaming(key: Key, *kinds: type[EvselError]) -> Iterator[None]:
    """Make errors of these kinds those of a setting, unless they name one already."""
    try:
        yield
    except SettingsError:
        raise
    except kinds as error:
        raise SettingsError.at(key, str(error)) from error


def spell_key(key: Key) -> str:
    """Write a key as users see it.

    >>> spell_key(("samples", "top", "files", 2))
    'samples.top.files[2]'
    """
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in key).removeprefix(".")


def nearest(name: str, choices: Iterable[str]) -> str | None:
    """Find the choice that `name` most likely misspells, ignoring case."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    matches = difflib.get_close_matches(name.lower(), by_lower_case, n=1, cutoff=0.6)
    return by_lower_case[matches[0]] if matches else None


def suggest(name: str, choices: Iterable[str]) -> str:
    """End a message with the nearest valid name or, if none is near, with a short list of them.

    >>> suggest("Muon_pT", ["Muon_pt", "Muon_eta"])
    "; did you mean 'Muon_pt'?"
    """
    choices = list(choices)
    if match := nearest(name, choices):
        return f"; did you mean {match!r}?"
    return f"; choose from {listing(choices, 12)}" if choices else ""


def listing(names: Iterable[str], most: int = 5) -> str:
    """Join names for a message, and cut a long list short."""
    names = list(names)
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
