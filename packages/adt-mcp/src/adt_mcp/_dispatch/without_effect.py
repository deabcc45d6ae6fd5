"""The arguments that an action declares, but that have no effect for a type or beside another.

Models fill in parameters that they do not need, so these are remarked on, and not refused.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from functools import cache
from typing import Any, NamedTuple

from adt_core.objects import types
from adt_core.objects.types import Content, ObjectType
from adt_mcp import actions
from adt_mcp.actions.write._fields import DocumentFields
from adt_mcp.declare import Action, parameters_of
from adt_mcp.reply import Reply

_FIELDS = " ".join(each.name for each in parameters_of(DocumentFields))
_REPORTS = {"sarif", "junit"}

BY_TYPE: dict[str, Callable[[ObjectType], object]] = {
    "group": lambda row: row.in_group or row is types.INCLUDE,
    "mainProgram": lambda row: row.needs_main_program,
    "includeSignature parameters": lambda row: row.has_signature,
    "expand_includes": lambda row: row.has_members,
    "localClass": lambda row: row.content is Content.ABAP,
}
"""Parameters of any action that has a type, and the types that have a use for them."""


class Rule(NamedTuple):
    """In these actions, these parameters have no effect when the test holds for the arguments."""

    actions: str
    parameters: str
    test: Callable[[Any], object]
    reason: str


def _row(arguments: object) -> ObjectType | None:
    name = getattr(arguments, "type", None) or getattr(arguments, "object_type", None)
    return types.find_type(name) if isinstance(name, str) else None


def _has_source(arguments: object) -> bool:
    return (row := _row(arguments)) is not None and row.content is not Content.DOCUMENT


def _has_lines_or_file(a: Any) -> object:
    return (
        a.section
        or a.start_line
        or a.end_line
        or a.grep
        or a.to_file
        or a.format not in {"text", None}
    )


def _lists_members(a: Any) -> object:
    row = _row(a)
    is_view = _has_lines_or_file(a) or a.method or a.methods or a.expand_includes
    return row and row.has_members and not is_view


RULES = [
    Rule("SAPDiagnose.gateway_errors", "errorType full", lambda a: not a.id, "no id is given"),
    Rule("SAPDiagnose.gateway_errors", "user from to maxResults", lambda a: a.id, "id is given"),
    Rule(
        "SAPDiagnose.application_log", "onlyFailures offset", lambda a: not a.id, "no id is given"
    ),
    Rule(
        "SAPDiagnose.application_log", "user from to name subobject", lambda a: a.id, "id is given"
    ),
    Rule("SAPDiagnose.set_sql_trace_state", "timeout", lambda a: not a.sql_on, "sqlOn is false"),
    Rule("SAPRead.source", "uri", lambda a: a.type and a.name, "type and name are given"),
    Rule("SAPRead.source", "type name group", lambda a: not (a.type and a.name), "uri is given"),
    Rule("SAPRefactor.rename", "expectedHash", lambda a: not a.line, "there is no line"),
    Rule("SAPRead.source", "hashes", lambda a: a.format != "info", "format is not info"),
    Rule("SAPRead.source", "localClass", _has_lines_or_file, "this view is not of methods"),
    Rule(
        "SAPRead.source",
        "localClass",
        lambda a: _row(a) not in {None, types.CLASS} and not (a.method or a.methods),
        "no method is named",
    ),
    Rule("SAPRead.source", "include", lambda a: a.format == "structured", "it gives all parts"),
    Rule(
        "SAPRead.source",
        "include",
        lambda a: a.format == "info" and not a.hashes,
        "info is of the whole object",
    ),
    Rule("SAPRead.source", "version", lambda a: a.format == "info", "info is of the newest"),
    Rule("SAPRead.source", "include version", _lists_members, "the members are only listed"),
    Rule(
        "SAPRead.source",
        "expand_includes",
        lambda a: a.start_line or a.end_line or a.format == "info",
        "this view is not of the members",
    ),
    Rule("SAPRead.DEVC", "startAt version", lambda a: a.format != "source", "format is not source"),
    Rule("SAPRead.DEVC", "full", lambda a: a.max_results, "maxResults is given"),
    Rule(
        "SAPRead.DEVC",
        "maxPackages",
        lambda a: not (a.recursive or a.prefix),
        "the listing is not recursive",
    ),
    Rule("SearchSource.*", "include_subpackages", lambda a: not a.packages, "no package is named"),
    Rule("SAPWrite.create SAPWrite.update", _FIELDS, _has_source, "the type has source"),
    Rule("SAPWrite.batch_create", "activate", lambda a: a.activate_at_end, "activateAtEnd is set"),
    Rule(
        "SAPWrite.scaffold_rap_handlers",
        "transport activate checkBeforeWrite",
        lambda a: not a.auto_apply,
        "without autoApply nothing is written",
    ),
    Rule("SAPActivate.activate", "type group", lambda a: not a.name, "no name is given"),
    Rule(
        "SAPActivate.activate",
        "mainProgram",
        lambda a: (
            a.objects and not any(r and r.needs_main_program for r in map(_row, [a, *a.objects]))
        ),
        "no include is named",
    ),
    Rule("SAPDiagnose.*", "group", lambda a: not a.name, "no name is given"),
    Rule("SAPDiagnose.syntax", "include", lambda a: not a.source, "all stored parts are checked"),
    Rule(
        "SAPDiagnose.dumps",
        "user name errorType host from to maxResults analysis",
        lambda a: a.id,
        "id is given",
    ),
    Rule("SAPDiagnose.dumps", "chapters full", lambda a: not a.id, "no id is given"),
    Rule("SAPDiagnose.traces", "user", lambda a: a.id, "id is given"),
    Rule(
        "SAPDiagnose.atc",
        "maxResults",
        lambda a: a.format in _REPORTS and not a.to_file,
        "a report has all findings",
    ),
    Rule("SAPLint.*", "group", lambda a: a.source, "source is given"),
    Rule("SAPLint.lint", "include", lambda a: a.is_of_files, "all parts are linted"),
    Rule("SAPLint.lint", "type group", lambda a: a.is_of_files and not a.name, "no name is given"),
    Rule("SAPDiagnose.atc", "folder", lambda a: a.format not in _REPORTS, "no report is asked for"),
    Rule("SAPDebug.set_breakpoint", "type include group", lambda a: a.uri, "uri is given"),
    Rule("SAPManage.set_api_state", "objectUri", lambda a: a.name, "name is given"),
    Rule(
        "SAPTransport.add_task", "user", lambda a: a.owner not in {None, a.user}, "owner is given"
    ),
    Rule(
        "SAPTransport.create",
        "type",
        lambda a: len(a.type.strip()) == 4 or "/" in a.type,
        "it is an object's type, and not K, W or T",
    ),
]


def notes(action: Action, arguments: object, reply: Reply) -> list[str]:
    """What the reply says of such arguments."""
    by_reason: defaultdict[str, list[str]] = defaultdict(list)
    named = set()
    for name, reason in _found(action, arguments, reply):
        if name not in named:
            named.add(name)
            by_reason[reason].append(name)
    return [f"No effect, as {why}: {', '.join(names)}." for why, names in by_reason.items()]


def _found(action: Action, arguments: object, reply: Reply) -> Iterator[tuple[str, str]]:
    if not action.cls.__module__.startswith(
        actions.__name__
    ):  # A plugin gives names its own sense.
        return
    given = _given(arguments)
    if action.id not in {"SAPWrite.history", "SAPWrite.undo"}:  # There, `group` is a filter.
        yield from _by_type(arguments, given)
    for rule in _rules_of(action.id):
        names = [name for name in rule.parameters.split() if name in given]
        if names and rule.test(arguments):
            yield from ((name, rule.reason) for name in names)
    for item in getattr(arguments, "objects", ()) if "objects" in given else ():
        if _row(item):
            own = _given(item)
            yield from _by_type(item, own)
            if _has_source(item):
                yield from ((x, "the type has source") for x in _FIELDS.split() if x in own)
    if action.changes and "transport" in given and reply.ok and _is_local(reply.data):
        yield "transport", "a local package records no changes"


@cache
def _rules_of(action: str) -> list[Rule]:
    return [x for x in RULES if any(fnmatchcase(action, each) for each in x.actions.split())]


def _by_type(arguments: Any, given: list[str]) -> Iterator[tuple[str, str]]:
    row = _row(arguments)
    for names, has_use in BY_TYPE.items() if row else ():
        for name in names.split():
            is_for_list = name == "mainProgram" and "objects" in given
            if row and name in given and not (has_use(row) or is_for_list):
                yield name, f"the type is {row.name}"


def _given(arguments: Any) -> list[str]:
    """The names of the arguments that are neither at their default nor a filler."""
    return [
        each.name
        for each in parameters_of(arguments.__class__)
        if (value := getattr(arguments, each.attribute)) != each.default
        and (value or each.default is True)
        and str(value).lower() != "main"
    ]


def _is_local(data: object) -> bool:
    """Whether the result has changes, or planned ones, and none of them is in a transport."""
    data = getattr(data, "batch", None) or getattr(data, "change", None) or data
    changes = [
        each
        for each in getattr(data, "results", None) or getattr(data, "objects", None) or [data]
        if hasattr(each, "transport")
        and (getattr(each, "written", True) or getattr(each, "dry_run", False))
        and getattr(each, "result", "") != "unchanged"
    ]
    return bool(changes) and not any(each.transport for each in changes)
