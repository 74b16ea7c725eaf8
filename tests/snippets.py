"""The blocks of code in the README and the manual."""

import re
import shlex
import textwrap
from typing import NamedTuple

from harness import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
_FENCED = r"^ *```(?P<language>.*)\n(?P<fenced>(?s:.*?))^ *```$"
_INDENTED = r"(?<=\n\n)(?P<indented>(?: {4}.*\n)+)"
_COMMAND = r" *(\w+=\S* )*(evsel|snakemake|make|python) "


class Snippet(NamedTuple):
    place: str
    language: str
    text: str


def snippets(*pages):
    """Fenced and indented blocks. An indented one is `sh` if it starts with a command."""
    for page in pages:
        text = page.read_text("utf-8")
        for match in re.finditer(f"{_FENCED}|{_INDENTED}", text, re.MULTILINE):
            place = f"{page.name}:{text[: match.start()].count(chr(10)) + 1}"
            code = textwrap.dedent(match["indented"] or match["fenced"])
            yield Snippet(place, match["language"] or ("sh" if re.match(_COMMAND, code) else ""), code)


def snippet(page, words):
    """The text of the one block of a page that holds these words.

    A call under `tests/docs/` claims that block for its test, which must run it.
    """
    found = [each.text for each in snippets(*(p for p in PAGES if p.name == page)) if words in each.text]
    assert len(found) == 1, f"{len(found)} blocks of {page} hold {words!r}"
    return found[0]


def lines(text):
    """The commands of a block, as they are typed."""
    return [line for line in text.replace("\\\n", " ").splitlines() if shlex.split(line, comments=True)]


def commands(text):
    """The words of each command, without variables before it or a redirection after it."""
    for line in lines(text):
        words = shlex.split(line, comments=True)
        while words and re.match(r"\w+=", words[0]):
            words.pop(0)
        ends = [number for number, word in enumerate(words) if word in (">", "|", "&&", "&")]
        if words := words[: min(ends, default=None)]:
            yield words
