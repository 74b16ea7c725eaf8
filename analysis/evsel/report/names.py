"""File names for things that users have named."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from itertools import count

_MOST_CHARACTERS = 56
"""Even at four bytes each, a name and its suffixes fit a file system's 255."""
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)


def safe_name(name: str) -> str:
    """Keep letters, digits, `_` and `-`, which no shell, disk or `\\includegraphics` minds.

    >>> safe_name("jets[0].pt"), safe_name("Sum$(a/b)"), safe_name("..")
    ('jets_0_pt', 'Sum_a_b', 'unnamed')
    """
    words = (word.strip("-") for word in re.split(r"[^\w-]+", unicodedata.normalize("NFC", name)))
    safe = "_".join(filter(None, words))[:_MOST_CHARACTERS] or "unnamed"
    return f"{safe}_" if _WINDOWS_DEVICE.fullmatch(safe) else safe


class Names:
    """Hands out the names in one folder. They differ also where case does not count.

    >>> names = Names()
    >>> names.claim("MET"), names.claim("met")
    ('MET', 'met-2')
    """

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self._taken = set(reserved)

    def claim(self, name: str, suffix: str = "") -> str:
        """Give a name that was not given before."""
        stem = safe_name(name) + suffix
        candidates = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        free = next(candidate for candidate in candidates if candidate.casefold() not in self._taken)
        self._taken.add(free.casefold())
        return free


def distinct_names(names: Iterable[str], reserved: Iterable[str] = ()) -> dict[str, str]:
    """Give each name a file name. One that is safe as it is has first claim to itself."""
    folder = Names(reserved)
    return {
        name: folder.claim(name) for name in sorted(dict.fromkeys(names), key=lambda n: safe_name(n) != n)
    }
