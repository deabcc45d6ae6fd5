"""The pretty printer: letter case by a list of keywords, and the indentation of blocks."""

import re
from collections.abc import Callable

from attrs import Factory, define, frozen

from adt_testkit.simulator.routing import Call, Collection, route
from adt_testkit.simulator.wire import errors
from adt_testkit.simulator.wire.http import TEXT, Reply, vendor
from adt_testkit.simulator.wire.xml import document, element, prefixed

_PRINTER = "abapsource/prettyprinter"
_SETTINGS = f"{_PRINTER}/settings"
_NAMESPACE = "http://www.sap.com/adt/prettyprintersettings"
_TYPES = tuple(vendor(f"ppsettings.v{version}") for version in (2, 3, 4))

_BLOCKS = "IF CASE DO WHILE LOOP TRY METHOD FORM FUNCTION MODULE CLASS INTERFACE"
_OPENERS = set(_BLOCKS.split())
_CLOSERS = {f"END{word}" for word in _OPENERS}
_BRANCHES = {"ELSE", "ELSEIF", "WHEN", "CATCH", "CLEANUP"}
_OTHERS = """
    ABSTRACT ADD AND APPEND ASSIGNING AT BEGIN BY CALL CHANGING CHECK CLASS-DATA CLASS-METHODS CLEAR
    CONSTANTS CREATE DATA DEFAULT DEFERRED DEFINITION DELETE EMPTY END EXPORTING FIELD-SYMBOLS FINAL
    FOR FROM IMPLEMENTATION IMPORTING IN INCLUDE INHERITING INITIAL INSERT INTERFACES INTO IS KEY
    LIKE LINE MESSAGE METHODS MODIFY MOVE NEW NOT OF OPTIONAL OR OTHERS PARAMETERS PERFORM PRIVATE
    PROTECTED PUBLIC RAISE RAISING READ REF REPORT RETURN RETURNING SECTION SELECT SINGLE SORT
    STANDARD START-OF-SELECTION TABLE TESTING TIMES TO TYPE TYPES USING VALUE WHERE WITH WRITE
"""
_KEYWORDS = _OPENERS | _CLOSERS | _BRANCHES | set(_OTHERS.split())
_PIECES = re.compile(
    r"""^\*.*|".*|'[^'\n]*'|`[^`\n]*`|\|(?:[^|\\\n]|\\.)*\||(?P<word>[\w/-]+)|\S""", re.MULTILINE
)
_Case = Callable[[str], str]
_STYLES: dict[str, tuple[_Case, _Case]] = {
    "keywordUpper": (str.upper, str.lower),
    "keywordLower": (str.lower, str.upper),
    "keywordAuto": (str.upper, str.lower),
    "toUpper": (str.upper, str.upper),
    "toLower": (str.lower, str.lower),
    "none": (str, str),
}
"""How keywords are written, and how names are."""


@frozen
class _Settings:
    indentation: bool = True
    style: str = "keywordUpper"


@define
class _Stored:
    by_user: dict[str, _Settings] = Factory(dict)


def _settings(call: Call) -> _Settings:
    return call.system.state(_Stored).by_user.get(call.user, _Settings())


@route(
    "POST",
    _PRINTER,
    listed=Collection(_PRINTER, "Pretty Printer", ("adt/categories/abapsource", "prettyprinter")),
)
def _print(call: Call) -> Reply:
    call.expect(TEXT)
    settings = _settings(call)
    source = call.request.body.decode(errors="replace").replace("\r\n", "\n")
    text = _in_case(source, settings.style)
    text = _indented(text) if settings.indentation else text
    return Reply.of("" if text == source else text.replace("\n", "\r\n"), call.negotiate(TEXT))


def _in_case(source: str, style: str) -> str:
    if style == "keywordAuto":
        words = (piece["word"] for piece in _PIECES.finditer(source) if piece["word"])
        style = "keywordLower" if next(words, "").islower() else style
    keyword, name = _STYLES[style]

    def write(piece: re.Match[str]) -> str:
        if not (piece["word"] and piece[0].isascii()):
            return piece[0]
        return (keyword if piece[0].upper() in _KEYWORDS else name)(piece[0])

    return _PIECES.sub(write, source)


def _indented(source: str) -> str:
    """Further lines of a statement move as far as its first."""
    lines, depth, shift = [], 0, 0
    words: list[str] = []
    for line in source.split("\n"):
        code = [p[0].upper() for p in _PIECES.finditer(line) if p[0][0] != '"']
        if not code or line.startswith("*"):
            lines.append(line)
            continue
        indent = len(line) - len(line.lstrip())
        if not words:
            shift = 2 * max(depth - (code[0] in _CLOSERS | _BRANCHES), 0) - indent
        lines.append(" " * max(indent + shift, 0) + line.lstrip())
        for word in code:
            words.append(word)
            if word == ".":
                opens = words[0] in _OPENERS and not {"DEFERRED", "LOAD", "LOCAL"} & set(words)
                depth, words = max(depth + opens - (words[0] in _CLOSERS), 0), []
    return "\n".join(lines)


@route(
    "GET",
    _SETTINGS,
    listed=Collection(
        _SETTINGS, "Pretty Printer Settings", (f"adt/categories/{_PRINTER}", "settings"), _TYPES
    ),
)
def _read(call: Call) -> Reply:
    settings = _settings(call)
    root = element(
        "abapformatter:PrettyPrinterSettings",
        prefixed("abapformatter", indentation=settings.indentation, style=settings.style),
        {"xmlns:abapformatter": _NAMESPACE},
    )
    return document(root, call.negotiate(*_TYPES))


@route("PUT", _SETTINGS)
def _write(call: Call) -> Reply:
    root = call.document(f"{{{_NAMESPACE}}}PrettyPrinterSettings", *_TYPES)
    indentation, style = (root.get(f"{{{_NAMESPACE}}}{n}", "") for n in ("indentation", "style"))
    if indentation not in {"true", "false"} or style not in _STYLES:
        raise errors.invalid_data("System expected the attributes 'indentation' and 'style'")
    call.system.state(_Stored).by_user[call.user] = _Settings(indentation == "true", style)
    return Reply()
