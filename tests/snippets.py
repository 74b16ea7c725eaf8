"""The blocks of code in the README and the manual."""

import re
import shlex
import textwrap
from typing import NamedTuple

from harness import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
_FENCED = r"^ *```(?P<language>\w*)\n(?P<fenced>(?s:.*?))^ *```$"
_INDENTED = r"(?<=\n\n)(?P<indented>(?: {4}(?:evsel|snakemake|make|python) .*\n)(?: {4}.*\n)*)"


class Snippet(NamedTuple):
    place: str
    language: str
    text: str


def snippets(*pages):
    """Fenced blocks, and indented ones that start with a command."""
    for page in pages:
        text = page.read_text("utf-8")
        for match in re.finditer(f"{_FENCED}|{_INDENTED}", text, re.MULTILINE):
            place = f"{page.name}:{text[: match.start()].count(chr(10)) + 1}"
            language = "sh" if match["indented"] else match["language"]
            yield Snippet(place, language, textwrap.dedent(match["indented"] or match["fenced"]))


def commands(text):
    """The words of each command, without variables before it or a redirection after it."""
    for line in text.replace("\\\n", " ").splitlines():
        words = shlex.split(line, comments=True)
        while words and re.match(r"\w+=", words[0]):
            words.pop(0)
        ends = [number for number, word in enumerate(words) if word in (">", "|", "&&", "&")]
        if words := words[: min(ends, default=None)]:
            yield words
