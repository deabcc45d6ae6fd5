"""An edit changes what it names and nothing else. The input is a source and a new text."""

import fuzz_abap
from common import SEPARATOR, attempt, contents, texts

from adt_core.abap import edits, function_source, members, outline
from adt_core.abap.outline import Kind
from adt_core.abap.replace import replace_text
from adt_core.abap.statements import split
from adt_core.abap.text import normalize, to_lf

MAX_BYTES = 900
WORDS = [*fuzz_abap.WORDS, SEPARATOR]
_CLASS = """CLASS a DEFINITION.
  PUBLIC SECTION.
    "! Doc
    METHODS: m, n IMPORTING x TYPE i.
  PRIVATE SECTION.
    CLASS-METHODS o.
ENDCLASS.
CLASS a IMPLEMENTATION.
  METHOD m.
    x = 1.
  ENDMETHOD.
  METHOD n.
  ENDMETHOD.
ENDCLASS.
FORM f.
ENDFORM."""


def seeds(files):
    for new in ("x = 2.", "METHOD m.\nENDMETHOD.", "METHODS m IMPORTING y TYPE i."):
        yield f"{_CLASS}{SEPARATOR}{new}".encode()
    for text in map(to_lf, contents(files, ".abap")):
        if found := outline.methods(text):
            body = text[found[0].body_start : found[0].body_end]
            if len(body) < 200:
                yield f"{text if len(text) < 700 else _CLASS}{SEPARATOR}{body}".encode()


def check(data: bytes) -> None:
    source, new = map(to_lf, texts(data, 2))
    if (blocks := attempt(outline.outline, source)) is None:
        return
    for unit in [block for block in blocks if block.kind in {Kind.FORM, Kind.MODULE}][:1]:
        if result := attempt(edits.replace_unit, source, unit.name, new):
            assert _shape(result) == _shape(source)
    if methods := outline.methods(source):
        _check_method(source, methods[len(data) % len(methods)], new)
    if _is_sound(source) and (result := attempt(members.add_method, source, "zz_added", new)):
        assert [b for b in _bodies(result) if b[0] != "ZZ_ADDED"] == _bodies(source, "ZZ_ADDED")
        assert "zz_added" in [each.name for each in outline.declarations(result)]
    if new.strip() and (result := attempt(replace_text, source, [(new, new)])):
        assert normalize(result).split() == normalize(source).split()
    attempt(function_source.compose, "F", new, None, source)


def _check_method(source: str, method, new: str) -> None:
    name, where = method.name, {"local_class": method.owner or None}
    if attempt(outline.find_method, source, name, **where) != method:
        return
    if result := attempt(edits.replace_method, source, name, new, **where):
        assert result.startswith(source[: method.start])
        assert result.endswith(source[method.end :])
        assert _shape(result) == _shape(source)
    if not _is_sound(source):  # Then only the kind of exception is judged.
        attempt(members.add_method, source, "zz_added", new)
        attempt(members.replace_declaration, source, name, new, **where)
        attempt(members.change_visibility, source, name, "private", **where)
        attempt(members.delete_method, source, name, **where)
        return
    if result := attempt(members.replace_declaration, source, name, new, **where):
        assert _bodies(result) == _bodies(source)
        assert _declared(result, name) == _declared(source, name)
    if result := attempt(members.change_visibility, source, name, "private", **where):
        assert _bodies(result) == _bodies(source)
        assert _declared(result, name) == _declared(source, name)
    if "ALIASES" not in source.upper() and (
        result := attempt(members.delete_method, source, name, **where)
    ):
        assert _bodies(result, name) == _bodies(source, name)
        assert _declared(result, name) == _declared(source, name)


def _is_sound(source: str) -> bool:
    """Each block is closed and occurs once, each definition has a section, no statement is open."""
    blocks, shape = outline.outline(source), _shape(source)
    # A method counts as closed even if the period before its ENDMETHOD is missing.
    ends = {statement.end for statement in split(source) if statement.keyword == "ENDMETHOD"}
    return (
        all(method.end in ends for method in outline.methods(source))
        and len({(block.kind, block.name.upper()) for block in blocks}) == len(blocks)
        and all(closed or kind is Kind.SECTION for kind, _, closed in shape)
        and all(block.children for block in blocks if block.kind is Kind.DEFINITION)
        and all(statement.terminator or statement.native for statement in split(source))
    )


def _shape(source: str):
    return [
        (block.kind, block.name.upper(), block.closed)
        for top in outline.outline(source)
        for block in (top, *top.children)
        if block.kind is not Kind.MACRO
    ]


def _bodies(source: str, but: str = ""):
    return [
        (method.name.upper(), source[method.start : method.end])
        for method in outline.methods(source)
        if method.name.upper() != but.upper()
    ]


def _declared(source: str, but: str):
    return [
        (each.owner, each.visibility, each.signature.upper().replace(" ", ""))
        for each in outline.declarations(source)
        if each.name.upper() != but.upper().removeprefix("!")
    ]
