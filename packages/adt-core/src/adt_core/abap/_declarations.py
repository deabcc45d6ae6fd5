"""The text of one method declaration: as a caller gives it, and as it stands in a class."""

import re

from attrs import frozen

from adt_core.abap import _layout as layout
from adt_core.abap.statements import Statement, split
from adt_core.abap.text import to_lf
from adt_core.errors import InvalidInput

KEYWORDS = frozenset({"METHODS", "CLASS-METHODS"})

_IDENTIFIER = r"(?:/\w+/\w+|[A-Za-z_]\w*)"
_NAME = re.compile(rf"(?:{_IDENTIFIER}~)?{_IDENTIFIER}", re.ASCII)
_MAX_NAME = 30
_HINT = "Send one statement, such as: METHODS total RETURNING VALUE(result) TYPE i."


def checked_name(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise InvalidInput(f"{name[:80]!r} is not the name of a method.", hint=_HINT)
    if any(len(part) > _MAX_NAME for part in name.split("~")):
        raise InvalidInput(f"The name {name[:80]} is longer than {_MAX_NAME} characters.")
    return name


@frozen
class Declaration:
    """A declaration on its own. Its text is `above + indent + head + rest + "." + below`.

    `head` is the keyword and the gap after it, and `rest` starts with the name.
    """

    name: str
    keyword: str
    rest: str
    head: str
    abstract: bool = False
    above: str = ""
    indent: str = ""
    below: str = ""

    @property
    def has_doc(self) -> bool:
        return any(line.lstrip().startswith('"!') for line in self.above.split("\n"))

    def text(self, indent: str) -> str:
        whole = f"{self.above}{self.indent}{self.head}{self.rest}.{self.below}"
        return layout.shifted(whole, self.indent, indent)


def parse_declaration(given: str) -> Declaration:
    """Read one METHODS or CLASS-METHODS statement with its comments. Its period may be missing."""
    text = to_lf(given).rstrip()
    statements = split(text)
    if len(statements) == 1 and not statements[0].terminator:
        end = statements[0].end
        text = f"{text}." if '"' not in text[end:] else f"{text[:end]}.{text[end:]}"
        statements = split(text)
    if not statements or statements[0].keyword not in KEYWORDS:
        raise InvalidInput("A declaration starts with METHODS or CLASS-METHODS.", hint=_HINT)
    statement = statements[0]
    words, tokens = statement.words, statement.tokens
    if len(statements) > 1 or "," in words:
        raise InvalidInput("The declaration holds more than one statement.", hint=_HINT)
    if statement.terminator != "." or len(words) < 2:
        raise InvalidInput("The declaration has no name, or an unclosed literal.", hint=_HINT)

    keyword, name, end = tokens[0], _name_start(statement), statement.end
    above = text[: layout.line_start(text, keyword.start)]
    head, indent = text[keyword.start : name], layout.indent_at(text, keyword.start)
    if head[len(keyword.text) :].strip():  # A chain of one, whose comments follow the colon.
        above += "".join(f"{line}\n" for line in head.split("\n")[1:-1])
        head = f"{keyword.text} "
    return Declaration(
        name=checked_name(tokens[1].text.removeprefix("!")),
        keyword=statement.keyword,
        head=head,
        rest=text[name : end - 1],
        abstract=words[2:3] == ["ABSTRACT"],
        above=above[len(layout.blank_lines_after(above, 0)) :],
        indent=indent,
        below=text[end:],
    )


def _name_start(statement: Statement) -> int:
    if len(tokens := statement.tokens) < 2:
        raise InvalidInput(
            f"The chain in line {statement.first_line} has an empty member.",
            hint="Repair that first, by replacing its text.",
        )
    return tokens[1].start


@frozen
class DeclaredMember:
    """A statement of a class definition, with the chain that it is part of."""

    statement: Statement
    chain: tuple[Statement, ...]
    visibility: str
    first: bool
    last: bool
    """Whether its chain is the first and the last statement of the section."""

    @property
    def source(self) -> str:
        return self.statement.source

    @property
    def name(self) -> str:
        return self.statement.words[1].removeprefix("!")

    @property
    def chained(self) -> bool:
        return len(self.chain) > 1

    @property
    def _start(self) -> int:
        """Where its own text starts, which in a chain is after the shared keyword."""
        if not self.chained:
            return self.statement.start
        if (prefix := self.chain[1].prefix) and _name_start(self.chain[0]) < prefix[1]:
            raise InvalidInput(
                f"The chain in line {self.chain[0].first_line} shares more than its keyword.",
                hint="Change it by replacing its text.",
            )
        return _name_start(self.statement)

    @property
    def _anchor(self) -> int:
        """The code that its ABAP Doc stands above."""
        name = _name_start(self.statement)
        own_line = layout.starts_line(self.source, name)
        if own_line and (self.chained or layout.doc_above(self.source, name)):
            return name
        return self.statement.start

    @property
    def doc(self) -> str:
        return layout.doc_above(self.source, self._anchor)

    def declaration(self) -> Declaration:
        """Return it as a statement of its own, with its ABAP Doc and the comment on its line."""
        source, end, start = self.source, self.statement.end, self._start
        indent = layout.indent_at(source, start)
        if self.chained:
            above, keyword = self.doc, f"{self.statement.tokens[0].text} "
        else:
            above, keyword = layout.doc_above(source, start), ""
        comment = source[end : layout.line_end(source, end) or end]
        return parse_declaration(f"{above}{indent}{keyword}{source[start : end - 1]}.{comment}")

    def removed(self) -> str:
        """Return the source without it."""
        source, statement, start = self.source, self.statement, self._start
        if not self.chained:
            return layout.cut(source, start, statement.end, first=self.first, last=self.last)
        first, last = statement is self.chain[0], statement is self.chain[-1]
        if first and self._anchor != start:  # It shares its line with the keyword.
            end = layout.line_end(source, statement.end) or statement.end
            keyword = source[layout.line_start(source, statement.start) : start].rstrip(" \t")
            return source[: layout.doc_start(source, statement.start)] + keyword + source[end:]
        if last:
            comma = self.chain[-2].end - 1
            source = f"{source[:comma]}.{source[comma + 1 :]}"
        return layout.cut(source, start, statement.end, first=first, last=last)

    def replaced(self, new: Declaration) -> str:
        """Return the source with `new` in its place. In a chain, `new` must have its keyword."""
        source, statement, start = self.source, self.statement, self._start
        end = statement.end
        indent = layout.indent_at(source, start)
        code = layout.shifted(f"{new.rest}{statement.terminator}{new.below}", new.indent, indent)
        code = code.lstrip(" \t")
        if new.below:
            stop = layout.line_end(source, end)
            code, end = (f"{code}\n{indent}", end) if stop is None else (code, stop)

        # The gap before the name stays if it holds a colon, a comment or a line break.
        name = _name_start(statement)
        lead = source[statement.start : name]
        if not statement.prefix:
            keyword = statement.tokens[0].text
            if not self.chained and not lead[len(keyword) :].strip():
                lead = layout.shifted(new.head + "x", new.indent, indent).lstrip(" \t")[:-1]
            elif new.keyword != statement.keyword:
                lead = new.head.rstrip() + lead[len(keyword) :]
        result = source[: statement.start] + lead + code + source[end:]
        if not new.above:
            return result
        at = statement.start
        if self.chained or self._anchor != at:
            at += len(lead)
        return self._with_comments(result, at, new)

    def _with_comments(self, source: str, at: int, new: Declaration) -> str:
        """Put the comments of `new` above the code at the offset. New ABAP Doc ousts the old."""
        indent = layout.indent_at(source, at)
        if layout.starts_line(source, at):
            top, line = layout.doc_start(source, at), layout.line_start(source, at)
            comments = layout.shifted(new.above, new.indent, indent)
            if new.has_doc:
                return source[:top] + comments + source[line:]
            known = source[:top].endswith(comments)
            return source if known else source[:top] + comments + source[top:]
        before = source[:at].rstrip(" \t")
        if new.has_doc and self.doc:
            top = layout.doc_start(source, self.statement.start)
            before = before[:top] + before[top + len(self.doc) :]
        indent += "  " if self.chained else ""
        return f"{before}\n{layout.shifted(new.above, new.indent, indent)}{indent}{source[at:]}"
