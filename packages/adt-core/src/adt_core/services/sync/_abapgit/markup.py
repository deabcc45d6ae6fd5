"""abapGit's XML: reading a file, writing one, and changing one without touching the rest of it."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import TypeAlias
from xml.parsers.expat import ExpatError, ParserCreate
from xml.sax.saxutils import escape

from attrs import Factory, define, frozen

from adt_core.errors import InvalidInput
from adt_core.wire.xml import MAX_DEPTH

_START_TAG = re.compile(rb"""<(?>"[^"]*"|'[^']*'|[^>])*+>""")
_QUOTES = {"'": "&apos;", '"': "&quot;"}
_DECLARATION = '\ufeff<?xml version="1.0" encoding="utf-8"?>'
_ASX = '<asx:abap xmlns:asx="http://www.sap.com/abapxml" version="1.0">'


class Always(str):  # noqa: SLOT000
    """A value that follows from other files, so that a patch sets it whatever it was."""


@frozen
class Rows:
    """The rows of a table. The elements `key` tell them apart; a row of plain text is its key."""

    tag: str
    rows: Sequence["Spec"]
    key: tuple[str, ...] = ()
    is_sorted: bool = False
    """The file has them in the order of their keys."""
    are_lasting: bool = False
    """A row that goes keeps its key, and whatever else the file has in it."""


Spec: TypeAlias = "str | Rows | Mapping[str, Spec] | None"
"""What an element is to hold. As in abapGit, one that would be empty is left out."""
_Key: TypeAlias = tuple[str | int, ...]


@define
class FileNode:
    """An element. Its pieces, put together again, are its text in the file."""

    tag: str = ""
    text: str = ""
    children: list["FileNode"] = Factory(list)
    lead: str = ""
    """The blanks and comments before it."""
    head: str = ""
    tail: str = ""
    """All that follows the start tag or the last child."""

    def at(self, path: str) -> "FileNode":
        """The element at a path such as `DD02V/DDTEXT`, or else an empty one."""
        node = self
        for step in path.split("/"):
            found = [child for child in node.children if child.tag == step]
            if len(found) > 1:
                raise InvalidInput(f"<{step}> is given twice.")
            node = found[0] if found else FileNode()
        return node

    def __getitem__(self, path: str) -> str:
        return self.at(path).text.rstrip()

    def name(self, path: str) -> str:
        return self[path].strip().upper()

    def number(self, path: str) -> int:
        if not (text := self.name(path) or "0").isdecimal() or len(text) > 10:
            raise InvalidInput(f"<{path}> must be a number, not {text[:40]!r}.")
        return int(text)

    def flag(self, path: str) -> bool:
        return self.choice(path, {"X": "X", "": ""}) == "X"

    def choice(self, path: str, options: Mapping[str, str]) -> str:
        if (code := self.name(path)) not in options:
            known = ", ".join(each or "empty" for each in options)
            raise InvalidInput(f"<{path}> must be one of {known}, not {code[:40]!r}.")
        return options[code]

    @property
    def markup(self) -> str:
        return self.head + "".join(child.lead + child.markup for child in self.children) + self.tail

    def leaves(self, above: str = "") -> Iterator[tuple[str, str]]:
        """The path and the text of each element below that has text."""
        for child in self.children:
            if child.children:
                yield from child.leaves(f"{above}{child.tag}/")
            elif child.text.strip():
                yield above + child.tag, child.text.rstrip()


@lru_cache(maxsize=4)  # The members of a function group share one file.
def parse(text: str) -> FileNode:
    """The element `asx:values` of a file. It must not be changed."""
    return _located(text)[0]


def _located(text: str) -> tuple[FileNode, str, str]:
    """The element `asx:values`, and the text before and after it."""
    start = len(text) - len(text.lstrip("\ufeff \t\r\n"))
    data, parser = text[start:].encode(), ParserCreate("utf-8")
    stack, done = [FileNode()], 0
    found: list[tuple[FileNode, str, str]] = []
    starts = []

    def enter(tag: str, _attributes: object) -> None:
        nonlocal done
        if len(stack) > MAX_DEPTH:
            raise InvalidInput(f"It is nested deeper than {MAX_DEPTH} levels.")
        begin = parser.CurrentByteIndex
        end = match.end() if (match := _START_TAG.match(data, begin)) else begin
        stack.append(FileNode(tag, lead=data[done:begin].decode(), head=data[begin:end].decode()))
        stack[-2].children.append(stack[-1])
        starts.append(begin)
        done = end

    def leave(tag: str) -> None:
        nonlocal done
        node, begin = stack.pop(), starts.pop()
        if not node.head.endswith("/>"):
            end = data.index(b">", parser.CurrentByteIndex) + 1
            node.tail, done = data[done:end].decode(), end
        if tag.rpartition(":")[2] == "values" and not found:
            found.append((node, text[:start] + data[:begin].decode(), data[done:].decode()))

    def add(piece: str) -> None:
        stack[-1].text += piece

    def refuse(*_declaration: object) -> None:
        raise InvalidInput("It declares entities, which are refused.")

    parser.StartElementHandler, parser.EndElementHandler = enter, leave
    parser.CharacterDataHandler, parser.EntityDeclHandler = add, refuse
    try:
        parser.Parse(data, True)  # noqa: FBT003
    except ExpatError as error:
        raise InvalidInput(f"It is not XML: {error}.") from None
    if not found:
        raise InvalidInput("It lacks abapGit's element <asx:values>.")
    return found[0]


def node_of(spec: Spec, tag: str = "") -> FileNode:
    """What a file with this content would read as."""
    if isinstance(spec, str):
        return FileNode(tag, spec)
    children = (node_of(value, own) for own, value in _entries(spec).values())
    return FileNode(tag, children=[child for child in children if child.children or child.text])


def document(spec: Spec, serializer: str | None) -> str:
    """A new file. `serializer` is the object's type; without one, it is a `.abapgit.xml`."""
    if serializer is None:
        lines = [_ASX, " " + _written("asx:values", spec, "\n "), "</asx:abap>"]
    else:
        named = f' serializer="LCL_OBJECT_{serializer}" serializer_version="v1.0.0"'
        lines = [
            f'<abapGit version="v1.0.0"{named if serializer else ""}>',
            f" {_ASX}",
            "  " + (_written("asx:values", spec, "\n  ") or "<asx:values/>"),
            " </asx:abap>",
            "</abapGit>",
        ]
    return "\n".join([_DECLARATION, *lines, ""])


def patched(text: str, old: Spec, new: Spec) -> str:
    """The file with the change from `old` to `new`. All else stays as it is, byte for byte."""
    values, before, after = _located(text)
    end = "\r\n" if "\r\n" in text else "\n"
    indent = end + " " * (len(before) - len(before.rstrip(" ")))
    return before + (_changed(values, old, new, indent) or f"<{values.tag}/>") + after


def _written(tag: str, spec: Spec, indent: str) -> str:
    if isinstance(spec, str):
        return spec and f"<{tag}>{escape(spec, _QUOTES)}</{tag}>"
    inner = (_written(own, value, f"{indent} ") for own, value in _entries(spec).values())
    body = "".join(f"{indent} {each}" for each in inner if each)
    return body and f"<{tag}>{body}{indent}</{tag}>"


def _entries(spec: Spec) -> dict[_Key, tuple[str, Spec]]:
    """The tag and the content of each child, under its key."""
    if isinstance(spec, Rows):
        keys = _numbered([_row_key(row, spec.key) for row in spec.rows])
        return {key: (spec.tag, row) for key, row in zip(keys, spec.rows, strict=True)}
    if isinstance(spec, Mapping):
        return {(tag, 1): (tag, value) for tag, value in spec.items()}
    return {}


def _row_key(row: Spec, tags: Sequence[str]) -> _Key:
    if isinstance(row, Mapping):
        return tuple(str(row.get(tag) or "").upper() for tag in tags)
    return (str(row).upper(),)


def _numbered(keys: Sequence[_Key]) -> list[_Key]:
    seen: Counter[_Key] = Counter()
    numbered = []
    for key in keys:
        seen[key] += 1
        numbered.append((*key, seen[key]))
    return numbered


def _changed(node: FileNode, old: Spec, new: Spec, indent: str) -> str:
    """The element's new text, which is empty if nothing is left of it."""
    if isinstance(new, str) or isinstance(old, str):
        is_kept = (new == old and not isinstance(new, Always)) or new == node.text
        return node.markup if is_kept else _written(node.tag, new, indent)
    table = next((each for each in (new, old) if isinstance(each, Rows)), None)
    before, after = _entries(old), _entries(new)
    keys = _numbered([_key_in_file(child, table) for child in node.children])
    inner = node.children[0].lead if node.children else f"{indent} "
    inner = inner if not inner.strip() else f"{indent} "
    was, now = ({key: value for key, (_, value) in side.items()} for side in (before, after))
    pieces = {
        key: child.lead + text
        for key, child in zip(keys, node.children, strict=True)
        if (text := _child(child, was.get(key), now.get(key), table, inner))
    }
    order = list(pieces)
    if table and not (table.is_sorted or table.are_lasting) and list(before) != list(after):
        moved = iter([key for key in after if key in pieces])
        order = [next(moved) if key in after else key for key in order]
    place = 0
    for key, (tag, value) in after.items():
        is_due = key not in before or before[key][1] != value or _has_always(value)
        if key in pieces:
            place = order.index(key) + 1
        elif is_due and (text := _written(tag, value, inner)):
            place = sum(other < key for other in order) if table and table.is_sorted else place
            pieces[key] = inner + text
            order.insert(place, key)
            place += 1
    if not pieces:
        return "" if node.children else node.markup
    head, tail = (node.head, node.tail) if node.children else _tags(node.tag, indent)
    return head + "".join(pieces[key] for key in order) + tail


def _child(node: FileNode, old: Spec, new: Spec, table: Rows | None, indent: str) -> str:
    if table and old and not new:
        if not table.are_lasting:
            return ""
        new = {tag: node[tag] for tag in table.key}
    return node.markup if old is None and new is None else _changed(node, old, new, indent)


def _tags(tag: str, indent: str) -> tuple[str, str]:
    return f"<{tag}>", f"{indent}</{tag}>"


def _key_in_file(node: FileNode, table: Rows | None) -> _Key:
    if table is None:
        return (node.tag,)
    return tuple(node[tag].upper() for tag in table.key) or (node.text.strip().upper(),)


def _has_always(spec: Spec) -> bool:
    return isinstance(spec, Always) or any(_has_always(v) for _, v in _entries(spec).values())
