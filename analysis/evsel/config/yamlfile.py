"""YAML to plain values, with the line of each key."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import Composer
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from evsel.config.origins import Origin
from evsel.errors import EvselError, Key, spell_key

MAX_BYTES = 5_000_000
MAX_VALUES = 200_000
MAX_DEPTH = 30

_CORE = "tag:yaml.org,2002:"
_TYPED = {_CORE + name for name in ("int", "float", "bool", "null")}
_KNOWN = _TYPED | {_CORE + name for name in ("str", "seq", "map", "timestamp", "merge", "value")}
_LABELS = [("label",), ("unit",)]
_GLUED = re.compile(r" +#[A-Za-z]")
"""As in ROOT's `Z #rightarrow #tau#tau`."""
_QUOTE = "put the expression in quotes"


def read_yaml(path: Path, *, under: Key = ()) -> tuple[Any, list[Origin]]:
    """Read a YAML 1.2 file.

    Keys are always text, and `under` is put before each key's path. A key with nothing after it has
    the value "", which tells a forgotten value from a deliberate `null`.
    """
    try:
        with path.open("rb") as stream:
            content = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise EvselError(f"{path}: cannot be read: {error.strerror}") from error
    if len(content) > MAX_BYTES:
        raise EvselError(f"{path}: is larger than {MAX_BYTES:,} bytes, the limit for settings")
    return parse_yaml(content, str(path), under=under)


def parse_yaml(content: bytes | str, source: str, *, under: Key = ()) -> tuple[Any, list[Origin]]:
    """Parse YAML text; `source` names it in errors and origins."""
    reader = _Reader(source)
    try:
        root = reader.yaml.compose(content)
        return (None if root is None else reader.convert(root, under)), reader.origins
    except MarkedYAMLError as error:
        raise EvselError(_explain_syntax(error, source, content)) from error
    except YAMLError as error:
        raise EvselError(
            f"{source}: is not UTF-8 text; save it as UTF-8 ({str(error).splitlines()[0]})"
        ) from error
    except RecursionError as error:
        raise EvselError(f"{source}: is nested more than {MAX_DEPTH} deep") from error


def _explain_syntax(error: MarkedYAMLError, source: str, content: bytes | str) -> str:
    text = content.decode(errors="replace") if isinstance(content, bytes) else content
    if (space := text.find("\N{NO-BREAK SPACE}")) >= 0:
        fix = f"line {len(text[: space + 1].splitlines())} has a no-break space, so type that space again"
    elif text.lstrip().startswith("```"):
        fix = "remove the lines of ``` around the settings"
    elif "'\\t'" in error.problem:
        fix = "indent with spaces, not tabs"
    elif "another document" in error.problem:
        fix = "remove this '---'"
    elif "escape" in error.problem or "double-quoted" in (error.context or ""):
        fix = "use single quotes around text with a backslash, and close each quote"
    else:
        fix = (
            "check the indentation; if an expression starts with ! or `, holds ': ', or stands "
            f"inside [...] or {{...}}, {_QUOTE}"
        )
    return f"{source}:{error.problem_mark.line + 1}: {error.problem}; {fix}"


class _Composer(Composer):
    """Keeps a lone `!`, which YAML drops: `! passed` would silently become `passed`."""

    def compose_scalar_node(self, anchor: Any) -> Any:
        tag = self.parser.peek_event().tag
        node = super().compose_scalar_node(anchor)
        if tag == "!":
            node.tag = tag
        return node


class _Reader:
    def __init__(self, source: str) -> None:
        self.source = source
        self.yaml = YAML(typ="safe", pure=True)
        self.yaml.Composer = _Composer
        self.yaml.composer.warn_double_anchors = False
        self.origins: list[Origin] = []
        self.n_values = 0

    def convert(self, node: Node, key: Key, *, in_flow: bool = False) -> Any:
        self.n_values += 1
        if self.n_values > MAX_VALUES or len(key) > MAX_DEPTH:
            limits = f"{MAX_VALUES:,} values or {MAX_DEPTH} levels"
            raise self.error(node, key[:3], f"the settings expand to more than {limits}; use fewer aliases")
        self.refuse_tag(node, key)
        if isinstance(node, MappingNode):
            return self.mapping(node, key)
        if isinstance(node, SequenceNode):
            return [self.child(item, item, (*key, i), node) for i, item in enumerate(node.value)]
        assert isinstance(node, ScalarNode)
        if in_flow and not node.style and node.value.count("(") > node.value.count(")"):
            raise self.error(node, key, f"YAML split {node.value + ', ...'!r} at the comma; {_QUOTE}")
        if (
            key[-1:] in _LABELS
            and not node.style
            and _GLUED.match(node.end_mark.buffer, node.end_mark.pointer)
        ):
            message = (
                "YAML drops the rest of the line from ' #'; quote the text, or start a comment with '# '"
            )
            raise self.error(node, key, message)
        return self.scalar(node, key)

    def refuse_tag(self, node: Node, key: Key) -> None:
        if str(node.tag) not in _KNOWN:
            raise self.error(node, key, f"YAML reads a leading '!' as a tag; {_QUOTE}, or write 'not'")

    def scalar(self, node: Node, key: Key) -> Any:
        if not node.value:
            return ""
        # Digits with a leading zero or an underscore are more often a name, such as 2016_2018.
        if node.tag not in _TYPED or (re.fullmatch(r"0\d+|\d+(_\d+)+", node.value) and not _is_grouped(node)):
            return node.value
        try:
            return self.yaml.constructor.construct_object(node)
        except (ValueError, KeyError) as error:
            raise self.error(node, key, f"cannot read {node.value[:40]!r}; put it in quotes") from error

    def child(self, named: Node, node: Node, key: Key, parent: Any) -> Any:
        self.origins.append(Origin(key, self.source, named.start_mark.line + 1))
        return self.convert(node, key, in_flow=bool(parent.flow_style))

    def mapping(self, node: MappingNode, key: Key) -> dict[str, Any]:
        inherited: dict[str, Any] = {}
        for name, value in node.value:
            if name.tag == _CORE + "merge":
                for base in reversed(value.value if isinstance(value, SequenceNode) else [value]):
                    if not isinstance(base, MappingNode) or base.start_mark.index >= node.start_mark.index:
                        raise self.error(name, key, "'<<' needs the alias of an earlier mapping")
                    inherited |= self.convert(base, key)
        own: dict[str, Any] = {}
        lines: dict[str, int] = {}
        for name, value in node.value:
            self.refuse_tag(name, key)
            if not isinstance(name.value, str):
                raise self.error(name, key, f"a key must be text; {_QUOTE}")
            text = name.value.strip()
            if text in lines:
                message = f"is written twice, first on line {lines[text]}; remove or rename one"
                raise self.error(name, (*key, text), message)
            lines[text] = name.start_mark.line + 1
            if name.tag != _CORE + "merge":
                own[text] = self.child(name, value, (*key, text), node)
        return inherited | own

    def error(self, node: Node, key: Key, message: str) -> EvselError:
        place = f"{self.source}:{node.start_mark.line + 1}"
        return EvselError(": ".join(filter(None, [place, spell_key(key), message])))


def _is_grouped(node: Node) -> bool:
    return bool(re.fullmatch(r"[1-9]\d{0,2}(_\d{3})+", node.value))
