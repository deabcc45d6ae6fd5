"""Source as abaplint wants it, in the files of abapGit, and its findings mapped back."""

import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from attrs import evolve, frozen

from adt_core._lint.model import UNREADABLE, LintIssue
from adt_core._util.spelling import spelled
from adt_core.abap.statements import split
from adt_core.errors import InvalidInput
from adt_core.objects import types
from adt_core.objects.file_names import INCLUDE_SUFFIXES
from adt_core.objects.types import MAIN, Content, ObjectType

_CLASS_FILES = {MAIN: "clas.abap"} | {
    part: f"clas.{suffix}.abap" for part, suffix in INCLUDE_SUFFIXES.items()
}
# The types beside classes and programs whose files abaplint knows. Other ABAP passes as a program.
_FILES = {
    row: f"{row.directory_type.lower()}.{row.file_extension}"
    for row in types.TYPES
    if row is types.INTERFACE or (row.is_lintable and row.content is not Content.ABAP)
}
# Later types first, since their sources can quote those that they build on.
_DDL = sorted((row for row in types.TYPES if row.opening), key=lambda row: -row.order)
_OPENING = re.compile(
    r"""(?>\s++|^\*[^\n]*+|"[^\n]*+)*+
    (?:(CLASS)\s+([\w/]+)\s+DEFINITION\b(?:(?!\bCREATE\s+PUBLIC|\.)[\s\S]|CREATE\s+PUBLIC)*?\bPUBLIC\b
    |(INTERFACE)\s+([\w/]+)\s+PUBLIC\b
    |(REPORT|PROGRAM|FUNCTION|METHOD)\s+([\w/~]+))""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_OPENS = {
    "CLASS": types.CLASS,
    "INTERFACE": types.INTERFACE,
    "REPORT": types.PROGRAM,
    "PROGRAM": types.PROGRAM,
    "FUNCTION": types.FUNCTION,
}
# Where abaplint's grammar is behind SAP's: it rejects such statements in SAP's own RAP sample.
_GRAMMAR_GAPS = re.compile(
    r"""\b(?:(?:READ|MODIFY|RAISE)\s+ENTIT(?:Y|IES)|MAPPING\s+(?:TO|FROM)\s+ENTITY|EXCEPT\s+\*
    |(?:DEFERRED|OBJECT\s+\S+)\s+FOR\s+TESTING|(?:GET|CALL)\s+BADI)|[\s-]%[a-z]""",
    re.IGNORECASE | re.VERBOSE,
)
# No statement starts with a word that has an underscore, unless it assigns or calls.
_MACRO_CALL = re.compile(r"\s*+(?=[^\s.:]*_)[\w/]++(?=[\s.:])(?!\s*(?:[-+*/?]|&&)?=)")
_INCLUDES = re.compile(r"^[ \t]*INCLUDE\b(?!\s+(?:TYPE|STRUCTURE)\b)", re.IGNORECASE | re.MULTILINE)


@frozen(slots=False)
class LintFile:
    """One part. abaplint sees `head` in place of its first `skipped` lines, and `tail` after it."""

    part: str
    name: str
    text: str
    skipped: int = 0
    head: tuple[str, ...] = ()
    tail: tuple[str, ...] = ()

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @property
    def for_abaplint(self) -> dict[str, str]:
        lines = [*self.head, *self.lines[self.skipped :], *self.tail]
        return {"name": self.name, "text": "\n".join(lines)}

    def with_fixed(self, shown: str) -> "LintFile":
        lines = shown.split("\n")
        own = lines[len(self.head) : len(lines) - len(self.tail)]
        return evolve(self, text="\n".join([*self.lines[: self.skipped], *own]))

    def code_of(self, issue: LintIssue) -> str:
        return "\n".join(self.lines[issue.line - 1 : issue.end_line])[issue.column - 1 :]

    def issue(self, raw: Mapping[str, Any]) -> LintIssue | None:
        """The issue at its place in `text`. None for a matter of style in `head` or `tail`."""
        line, end = (raw[key][0] - len(self.head) + self.skipped for key in ("start", "end"))
        if not self.skipped < line <= len(self.lines) and raw["rule"] not in UNREADABLE:
            return None
        return LintIssue(
            rule=raw["rule"],
            message=raw["message"],
            severity=raw["severity"].lower(),
            line=min(max(line, 1), len(self.lines)),
            column=raw["start"][1],
            end_line=min(max(end, 1), len(self.lines)),
            end_column=raw["end"][1],
            part=self.part,
        )


@frozen
class LintSubject:
    """One object, or a piece of ABAP without a type. A fix is made to its first file."""

    type: ObjectType | None
    files: tuple[LintFile, ...]

    @property
    def unfit_rules(self) -> set[str]:
        """The rules to turn off, since they would judge how the text is wrapped for abaplint."""
        is_shown_as_program = self.type not in {types.PROGRAM, types.CLASS, *_FILES}
        unfit = (
            {"cloud_types", "object_naming", "allowed_object_types"}
            if is_shown_as_program
            else set()
        )
        return unfit | ({"indentation"} if self.files[0].tail else set())

    def issues(self, found: Iterable[Mapping[str, Any]]) -> tuple[LintIssue, ...]:
        files, issues = {file.name: file for file in self.files}, []
        for raw in found:
            file = files.get(raw["file"], self.files[0])
            if issue := file.issue(raw):
                issues.append(self._with_severity(issue, file))
        order = [file.part for file in self.files]
        return tuple(sorted(issues, key=lambda i: (order.index(i.part), i.line, i.column, i.rule)))

    def _with_severity(self, issue: LintIssue, file: LintFile) -> LintIssue:
        """A parser error is only a warning where abaplint is known to reject correct code."""
        if issue.rule != "parser_error" or issue.severity != "error":
            return issue
        code = file.code_of(issue)
        if _GRAMMAR_GAPS.search(code):
            doubt = "abaplint does not know all of this syntax"
        elif _MACRO_CALL.match(code) and self._has_unseen_macros:
            doubt = "it may be a macro from another include"
        else:
            return issue
        return evolve(issue, severity="warning", message=f"{issue.message}; but {doubt}")

    @property
    def _has_unseen_macros(self) -> bool:
        if self.type is types.CLASS:
            return len(self.files) < 2
        if self.type is types.PROGRAM:
            return bool(_INCLUDES.search(self.files[0].text))
        return self.type is not types.INTERFACE


def guess_type(text: str) -> ObjectType | None:
    if opening := _opening(text):
        return _OPENS.get(opening[0])
    flags = re.IGNORECASE | re.MULTILINE
    found = (row for row in _DDL if re.search(rf"^[ \t]*(?:{row.opening})\s+[\w/]", text, flags))
    return next(found, None)


def require_lintable(type: ObjectType | None) -> None:
    if type and not type.is_lintable:
        *first, last = "ABAP", *(row.name for row in _FILES if row.content is not Content.ABAP)
        raise InvalidInput(
            f"abaplint cannot read a {type.label}. It reads {', '.join(first)} and {last}.",
            hint=f"SAP's syntax check ({spelled('objects.check')}) covers all source.",
        )


def subject(type: ObjectType | None, name: str | None, texts: Mapping[str, str]) -> LintSubject:
    """Put texts, by part and with LF line ends, into the files that abaplint expects."""
    require_lintable(type)
    keyword, declared = _opening(texts.get(MAIN, "")) or ("", "")
    stem = (name or (keyword in _OPENS and declared) or "zsource").lower().replace("/", "#")
    if keyword == "METHOD":
        head, tail = ("CLASS lcl_source IMPLEMENTATION.",), ("ENDCLASS.",)
        return LintSubject(None, (LintFile(MAIN, f"{stem}.prog.abap", texts[MAIN], 0, head, tail),))
    if type is types.CLASS:
        files = (
            LintFile(part, f"{stem}.{_CLASS_FILES[part]}", text) for part, text in texts.items()
        )
        return LintSubject(type, tuple(files))
    file = LintFile(MAIN, f"{stem}.{_FILES.get(type or types.PROGRAM, 'prog.abap')}", texts[MAIN])
    if keyword == "FUNCTION":  # ADT shows the signature in this statement, which is not ABAP.
        first = split(file.text)[0]
        if first.terminator and len(first.tokens) > 2:
            rest = file.text[first.end :].partition("\n")[0]
            file = evolve(file, skipped=first.last_line, head=(f"FUNCTION {declared}.{rest}",))
    return LintSubject(type, (file,))


def _opening(text: str) -> tuple[str, str] | None:
    """The keyword and the name with which a global object, or a lone method, begins."""
    if found := _OPENING.match(text):
        keyword, name = filter(None, found.groups())
        return keyword.upper(), name
    return None
