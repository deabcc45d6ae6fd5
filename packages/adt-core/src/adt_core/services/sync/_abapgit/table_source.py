"""Reading the DDL source of a table or a structure, with all that it says of each component."""

from collections import deque

from attrs import Factory, define

from adt_core.abap.cds_tokens import CdsToken, TokenKind, tokenize
from adt_core.errors import InvalidInput

# What older releases write.
_OLD_NAMES = {"ABAPCATALOG.ENHANCEMENTCATEGORY": "ABAPCATALOG.ENHANCEMENT.CATEGORY"}
_OLD_VALUES = {"#LIMITED": "#RESTRICTED"}


@define
class Link:
    """A foreign key or a search help."""

    target: str
    cardinality: list[str] = Factory(list)
    conditions: list[tuple[str, str, str]] = Factory(list)
    """A field of the target, and either a table and its field, or a literal and nothing."""


@define
class TableField:
    """A field or, without a name, an include. Names are in upper case."""

    notes: dict[str, str]
    is_key: bool
    name: str = ""
    type: str = ""
    length: int = 0
    decimals: int = 0
    is_reference: bool = False
    is_not_null: bool = False
    group: str = ""
    suffix: str = ""
    foreign_key: Link | None = None
    value_help: Link | None = None

    @property
    def is_named(self) -> bool:
        return not self.type.startswith("ABAP.")


@define
class TableSource:
    notes: dict[str, str]
    """The annotations' values, by their names in upper case."""
    kind: str = "INTTAB"
    base: str = ""
    """What an append structure extends."""
    components: list[TableField] = Factory(list)
    unread: list[str] = Factory(list)
    """The additions that were not understood."""

    @property
    def label(self) -> str:
        return self.notes.get("ENDUSERTEXT.LABEL", "")[1:-1].replace("''", "'")


class _Tokens:
    def __init__(self, source: str) -> None:
        self._left = deque(tokenize(source))

    def skip(self, *words: str) -> bool:
        """Take these words, if they come next."""
        if len(words) > len(self._left) or any(self._left[i].key != w for i, w in enumerate(words)):
            return False
        for _ in words:
            self._left.popleft()
        return True

    def take(self) -> CdsToken:
        if not self._left:
            raise InvalidInput("The source ends before its last component does.")
        return self._left.popleft()

    def name(self) -> str:
        token = self.take()
        if token.kind not in {TokenKind.WORD, TokenKind.NUMBER}:
            raise InvalidInput(f"The source has {token.text[:40]!r} in place of a name.")
        return token.text.strip('"').upper()

    def number(self) -> int:
        if not (text := self.take().text).isdecimal():
            raise InvalidInput(f"The source has {text[:40]!r} in place of a length.")
        return int(text)

    def until(self, end: str) -> list[str]:
        taken = []
        while not self.skip(end):
            taken.append(self.take().text)
        return taken

    def notes(self) -> dict[str, str]:
        found = {}
        while self._left and self._left[0].kind is TokenKind.ANNOTATION:
            name, _, value = (each.strip() for each in self.take().text[1:].partition(":"))
            found[_OLD_NAMES.get(name.upper(), name.upper())] = _OLD_VALUES.get(value, value)
        return found


def parse(source: str) -> TableSource:
    tokens = _Tokens(source)
    table = TableSource(tokens.notes())
    if tokens.skip("EXTEND", "TYPE"):
        table.kind, table.base = "APPEND", tokens.name()
    elif tokens.skip("DEFINE", "TABLE"):
        table.kind = "TRANSP"
    elif not (tokens.skip("DEFINE", "STRUCTURE") or tokens.skip("DEFINE", "TYPE")):
        raise InvalidInput("The source defines neither a table nor a structure.")
    tokens.until("{")
    while not tokens.skip("}"):
        table.components.append(own := _component(tokens, tokens.notes()))
        if rest := tokens.until(";"):
            table.unread.append(f"{' '.join(rest[:2])} at {(own.name or own.type).lower()}")
    return table


def _component(tokens: _Tokens, notes: dict[str, str]) -> TableField:
    own = TableField(notes, is_key=False)
    if tokens.skip("KEY", ":"):
        own.name = "KEY"
    else:
        own.is_key = tokens.skip("KEY")
        if tokens.skip("INCLUDE"):
            return _include(tokens, own)
        own.name = tokens.name()
        if not tokens.skip(":"):
            raise InvalidInput(f"The source lacks the colon after {own.name.lower()}.")
    if tokens.skip("INCLUDE"):
        own.name, own.group = "", own.name
        return _include(tokens, own)
    own.is_reference = tokens.skip("REFERENCE", "TO")
    own.type = "ABAP." * tokens.skip("ABAP", ".") + tokens.name()
    if tokens.skip("("):
        own.length = tokens.number()
        own.decimals = tokens.number() if tokens.skip(",") else 0
        tokens.until(")")
    while True:
        if tokens.skip("NOT", "NULL"):
            own.is_not_null = True
        elif tokens.skip("WITH", "FOREIGN", "KEY"):
            own.foreign_key = _link(tokens)
        elif tokens.skip("WITH", "VALUE", "HELP"):
            own.value_help = _link(tokens)
        else:
            return own


def _include(tokens: _Tokens, own: TableField) -> TableField:
    own.type = tokens.name()
    own.suffix = tokens.name() if tokens.skip("WITH", "SUFFIX") else ""
    own.is_not_null = tokens.skip("NOT", "NULL")
    return own


def _link(tokens: _Tokens) -> Link:
    sides = "".join(tokens.until("]")).split(",") if tokens.skip("[") else []
    link = Link(tokens.name(), sides)
    while tokens.skip("WHERE") or tokens.skip("AND"):
        name = tokens.name()
        tokens.skip("=")
        first = tokens.take()
        other = tokens.name() if tokens.skip(".") else ""
        link.conditions.append((name, first.key or first.text, other))
    return link
