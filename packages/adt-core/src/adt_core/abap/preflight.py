"""Checks of a source that need no SAP system. Only what is certainly wrong blocks a write."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise

from attrs import frozen

from adt_core.abap import cds
from adt_core.abap.cds_tokens import (
    CdsToken,
    TokenKind,
    after_group,
    key_at,
    tokenize,
    top_level,
    without_annotations,
)
from adt_core.abap.outline import Kind, is_global, opened_kind
from adt_core.abap.statements import split
from adt_core.abap.text import to_lf
from adt_core.objects.types import find_type, short_code

_TABLE_ENTITY_RELEASE = 757
_LAST_RELEASE_WITHOUT_AUTHORIZATION_NONE = 758
_LAST_RELEASE_WITH_DEFINE_TYPE = 750
_DRAFT_ADMIN = "SYCH_BDL_DRAFT_ADMIN_INC"
_RESERVED = frozenset(
    {
        *("ALL", "AND", "AS", "BY", "CASE", "COUNT", "DATA", "DATE", "DEFAULT", "DISTINCT", "ELSE"),
        *("END", "FROM", "GROUP", "JOIN", "KEY", "LEVEL", "NOT", "NULL", "NUMBER", "ON", "OR"),
        *("ORDER", "POSITION", "SELECT", "TABLE", "THEN", "TIME", "TIMESTAMP", "TYPE", "UNION"),
        *("USER", "VALUE", "VALUES", "VIEW", "WHEN", "WHERE"),
    }
)
_REFERENCES = {
    "CURR": ("currency-code", "Semantics.amount.currencyCode", "currency key"),
    "QUAN": ("unit-of-measure", "Semantics.quantity.unitOfMeasure", "unit"),
}
_NOT_BUILT_IN = {"UNAME": "syuname", "BOOLEAN": "abap_boolean"}


@frozen
class PreflightFinding:
    """What a check found. `line` counts from 1."""

    rule: str
    blocks: bool
    message: str
    line: int


@frozen
class _Subject:
    """A source of the CDS family. `release` is that of an on-premise system, if it is known."""

    name: str
    source: str
    tokens: Sequence[CdsToken]
    code: Sequence[CdsToken]
    release: int | None
    cloud: bool

    def finding(
        self, rule: str, at: CdsToken, message: str, *, blocks: bool = False
    ) -> PreflightFinding:
        return PreflightFinding(rule, blocks, message, self.source.count("\n", 0, at.start) + 1)

    def find(self, *keys: str) -> Iterator[int]:
        """Yield the index in `code` after each row of these words and symbols."""
        for index, token in enumerate(self.code):
            end = index + len(keys)
            if token.key == keys[0] and tuple(t.key for t in self.code[index:end]) == keys:
                yield end


@frozen
class _Item:
    """An element of the list in braces, and the names of its annotations in upper case."""

    code: Sequence[CdsToken]
    annotations: Sequence[str]


def review_source(
    type_name: str, name: str, source: str, *, release: int | None, cloud: bool
) -> list[PreflightFinding]:
    """Return what is wrong or doubtful in the source of an object, in the order of its lines.

    `type_name` is a type such as DDLS or TABL/DT, and `release` that of SAP_BASIS, such as 758.
    """
    type_name, source = type_name.upper(), to_lf(source)
    kind = short_code(type_name)
    if kind in {"CLAS", "INTF", "FUNC"}:
        return list(_abap_name(kind, name, source))
    if kind == "FUGR" and type_name != "FUGR/I":
        return list(_group_frame(name, source))
    row = find_type(kind)
    if not (row and row.opening):
        return []
    tokens = tokenize(source)
    code = without_annotations(tokens)
    subject = _Subject(name, source, tokens, code, None if cloud else release, cloud)
    check = _CHECKS.get(kind, partial(_name_after, row.opening))
    findings = check(subject) if code else ()
    return sorted(findings, key=lambda finding: finding.line)


def _other_name(declared: str, name: str) -> str:
    return f"The source declares {declared}, but the object is {name}. Use one name for both."


def _abap_name(kind: str, name: str, source: str) -> Iterator[PreflightFinding]:
    """Check that the global class, interface or function module has the object's name."""
    wanted = {"CLAS": Kind.DEFINITION, "INTF": Kind.INTERFACE, "FUNC": Kind.FUNCTION}[kind]
    for statement in split(source):
        if opened_kind(statement) is not wanted:
            continue
        words = statement.words
        if (is_global(words) or kind == "FUNC") and words[1] != name.upper():
            message = _other_name(statement.tokens[1].text, name)
            yield PreflightFinding(
                "object-name", blocks=True, message=message, line=statement.first_line
            )


def _group_frame(name: str, source: str) -> Iterator[PreflightFinding]:
    """Check the main program of a function group.

    SAP saves and activates a group's main program without its modules.
    """
    namespace, slash, bare = name.upper().rpartition("/")
    stem = f"{namespace}{slash}L{bare}U"
    included = (each.words[1:2] for each in split(source) if each.keyword == "INCLUDE")
    if not any(re.fullmatch(re.escape(stem) + r"(XX|\d\d)", "".join(word)) for word in included):
        message = (
            f"The main source of a group needs INCLUDE {stem}XX. Without it, every call of its"
            " function modules ends in a short dump."
        )
        yield PreflightFinding("module-include", blocks=True, message=message, line=1)


def _name_at(subject: _Subject, index: int | None, *, blocks: bool) -> Iterator[PreflightFinding]:
    for token in subject.code[index : index + 1] if index is not None else ():
        if token.kind is TokenKind.WORD and token.key != subject.name.upper():
            message = _other_name(token.text, subject.name)
            yield subject.finding("object-name", token, message, blocks=blocks)


def _name_index(subject: _Subject, definition: cds.CdsDefinition) -> int | None:
    texts = (at for at, token in enumerate(subject.code) if token.text == definition.name)
    return next(texts, None)


def _items(subject: _Subject, separator: str) -> Iterator[_Item]:
    tokens = subject.tokens
    start = next((index for index in top_level(tokens) if tokens[index].key == "{"), None)
    if start is None:
        return
    end = after_group(tokens, start)
    body = tokens[start + 1 : end - (key_at(tokens, end - 1) == "}")]
    cuts = [index for index in top_level(body) if body[index].key == separator]
    for before, after in pairwise([-1, *cuts, len(body)]):
        item = body[before + 1 : after]
        if code := without_annotations(item):
            notes = (token for token in item if token.kind is TokenKind.ANNOTATION)
            yield _Item(code, [path for token in notes for path in _paths(token)])


def _paths(annotation: CdsToken) -> Iterator[str]:
    """Yield the full names that an annotation sets: `@A: { b: 1, c.d }` sets A.B and A.C.D."""
    tokens = tokenize(annotation.text[1:].removeprefix("<"))
    prefixes, path, index = [""], "", 0
    while index < len(tokens):
        key = tokens[index].key
        if key == ":" and key_at(tokens, index + 1) == "{":
            prefixes.append(f"{prefixes[-1]}{path}.")
            path, index = "", index + 1
        elif key == ":":
            while index + 1 < len(tokens) and key_at(tokens, index + 1) not in {",", "}"}:
                index = after_group(tokens, index + 1) - 1
        elif key in {",", "}"}:
            if path:
                yield prefixes[-1] + path
            path = ""
            if key == "}" and len(prefixes) > 1:
                prefixes.pop()
        else:
            path += key
        index += 1
    if path:
        yield prefixes[-1] + path


def _built_in_type(code: Sequence[CdsToken], index: int) -> str:
    """Return X if `abap.x` stands at the index."""
    built_in = (key_at(code, index), key_at(code, index + 1)) == ("ABAP", ".")
    return key_at(code, index + 2) if built_in else ""


def _reference(
    subject: _Subject, item: _Item, field: str, type_: str, *, blocks: bool
) -> Iterator[PreflightFinding]:
    if type_ in _REFERENCES:
        rule, annotation, what = _REFERENCES[type_]
        if annotation.upper() not in item.annotations:
            message = (
                f"{field} is of type abap.{type_.lower()}, so it needs @{annotation}"
                f" with the field that holds its {what}."
            )
            yield subject.finding(rule, item.code[0], message, blocks=blocks)


def _table(subject: _Subject) -> Iterator[PreflightFinding]:
    definition = cds.parse(subject.source)
    at = _name_index(subject, definition)
    if at is not None and definition.kind.startswith("extend"):
        at = at + 2 if key_at(subject.code, at + 1) == "WITH" else None
    yield from _name_at(subject, at, blocks=True)
    if subject.release and subject.release <= _LAST_RELEASE_WITH_DEFINE_TYPE:
        for end in subject.find("DEFINE", "STRUCTURE"):
            message = f"Release {subject.release} writes a structure as `define type`."
            yield subject.finding("define-type", subject.code[end - 1], message, blocks=True)
    for item in _items(subject, ";"):
        code = item.code[key_at(item.code, 0) == "KEY" and key_at(item.code, 1) != ":" :]
        if _DRAFT_ADMIN in (t.key for t in code) and key_at(code, 0) != '"%ADMIN"':
            message = (
                "A draft table needs the group name of its administrative fields:"
                f' "%admin" : include {_DRAFT_ADMIN.lower()};'
            )
            yield subject.finding("draft-admin-include", code[0], message)
        type_ = _built_in_type(code, 2)
        if type_ in _NOT_BUILT_IN:
            message = f"abap.{type_.lower()} is not a built-in type. Use {_NOT_BUILT_IN[type_]}."
            yield subject.finding("built-in-type", code[0], message)
        if type_:
            yield from _reference(subject, item, code[0].text, type_, blocks=True)


def _data_definition(subject: _Subject) -> Iterator[PreflightFinding]:
    definition = cds.parse(subject.source)
    kind, release = definition.kind, subject.release
    if not kind.startswith("extend"):
        yield from _name_at(subject, _name_index(subject, definition), blocks=False)
    if kind.endswith("table entity") and release and release < _TABLE_ENTITY_RELEASE:
        message = (
            f"A table entity needs release {_TABLE_ENTITY_RELEASE} or ABAP Cloud, and this system"
            f" has {release}. Define a table (TABL) and a view entity on it."
        )
        yield subject.finding("table-entity", subject.code[0], message, blocks=True)

    selects = "view" in kind or "hierarchy" in kind
    items = list(_items(subject, "," if selects else ";"))
    if len(items) != len(definition.elements):  # The list is not in braces.
        items = [_Item(subject.code, ())] * len(definition.elements)
    for element, item in zip(definition.elements, items, strict=True):
        name = element.name
        if name.upper() in _RESERVED:
            message = (
                f"{name} may be a reserved word. If SAP refuses the source, give the element"
                f" another name, such as Item{name.capitalize()}."
            )
            yield subject.finding("reserved-word", item.code[0], message)
        if not kind.endswith("view entity"):
            continue
        field = element.expression.rpartition(".")[2].strip().upper()
        if element.kind is cds.ElementKind.FIELD and field in {"CLIENT", "MANDT"}:
            message = f"A view entity handles the client itself. Leave {element.expression} out."
            yield subject.finding("client-field", item.code[0], message)
        yield from _reference(subject, item, name, _cast_type(element.expression), blocks=False)


def _cast_type(expression: str) -> str:
    """Return X if the expression is `cast( ... as abap.x )`."""
    code = tokenize(expression)
    if key_at(code, 0) != "CAST" or after_group(code, 1) != len(code):
        return ""
    inner = code[2:-1]
    casts = [index for index in top_level(inner) if inner[index].key == "AS"]
    return _built_in_type(inner, casts[-1] + 1) if casts else ""


def _behavior(subject: _Subject) -> Iterator[PreflightFinding]:
    code, release = subject.code, subject.release
    root = next(subject.find("DEFINE", "BEHAVIOR", "FOR"), None)
    if code[0].key != "EXTENSION":
        yield from _name_at(subject, root, blocks=False)
    too_old = release is not None and release <= _LAST_RELEASE_WITHOUT_AUTHORIZATION_NONE
    if too_old or (release is None and not subject.cloud):
        for end in subject.find("AUTHORIZATION", "MASTER", "(", "NONE", ")"):
            message = (
                "authorization master ( none ) is not known up to release"
                f" {_LAST_RELEASE_WITHOUT_AUTHORIZATION_NONE}. Use ( global ) or ( instance )."
            )
            yield subject.finding("authorization-none", code[end - 2], message, blocks=too_old)
    for end in subject.find("USE", "ETAG", ";"):
        if code[0].key == "PROJECTION" and root is not None and end < root:
            message = "use etag belongs after `define behavior for ...`, not in the header."
            yield subject.finding("header-etag", code[end - 2], message)


def _metadata_extension(subject: _Subject) -> Iterator[PreflightFinding]:
    notes = [(t, list(_paths(t))) for t in subject.tokens if t.kind is TokenKind.ANNOTATION]
    if not any("METADATA.LAYER" in paths for _, paths in notes):
        message = "A metadata extension needs a layer, such as @Metadata.layer: #CUSTOMER."
        yield subject.finding("metadata-layer", subject.code[0], message)
    for token, paths in notes:
        if not subject.cloud and any(path.startswith("OBJECTMODEL.") for path in paths):
            message = (
                "On-premise systems refuse most @ObjectModel annotations in a metadata extension."
                " Move it to the data definition."
            )
            yield subject.finding("annotation-scope", token, message)
    for item in _items(subject, ";"):
        for path, count in Counter(item.annotations).items():
            if count > 1:
                message = (
                    f"{item.code[0].text} has @{path} {count} times. Give it once, with all its"
                    " entries in one array."
                )
                yield subject.finding("duplicate-annotation", item.code[0], message)


def _service(subject: _Subject) -> Iterator[PreflightFinding]:
    return _name_at(subject, next(subject.find("DEFINE", "SERVICE"), None), blocks=True)


def _name_after(opening: str, subject: _Subject) -> Iterator[PreflightFinding]:
    """Warn if the name after the opening words is not the object's."""
    keys = [token.key if token.kind is TokenKind.WORD else "." for token in subject.code]
    words = " ".join(keys)
    found = re.search(rf"(?<!\S)(?:{opening}) ", words, re.IGNORECASE)
    return _name_at(subject, words.count(" ", 0, found.end()) if found else None, blocks=False)


# The languages that have checks of their own. In any other, only the name is checked.
_CHECKS: dict[str, Callable[[_Subject], Iterator[PreflightFinding]]] = {
    "TABL": _table,
    "DDLS": _data_definition,
    "BDEF": _behavior,
    "DDLX": _metadata_extension,
    "SRVD": _service,
}


def stray_comment_lines(source: str) -> list[int]:
    """The comment lines of a class that stand after its definition, but in no method."""
    lines = to_lf(source).split("\n")
    gaps = {"ENDCLASS": {"CLASS"}, "CLASS": {"METHOD"}, "ENDMETHOD": {"METHOD", "ENDCLASS"}}
    return [
        number
        for before, after in pairwise(split(source))
        if after.keyword in gaps.get(before.keyword, ())
        for number in range(before.last_line + 1, after.first_line)
        if lines[number - 1].strip()
    ]
