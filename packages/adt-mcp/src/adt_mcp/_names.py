"""Keys that are no parameter: those that clients add, and those that stand for one of ours."""

import difflib
from collections.abc import Collection

from adt_core.errors import InvalidInput


def plain(name: str) -> str:
    """A name in lower case without underscores, so that `max_rows` equals `maxRows`."""
    return name.replace("_", "").lower()


_ADDED_BY_CLIENTS = {
    *("toolCallId", "sessionId", "chatInput", "tool"),  # n8n
    "wait_for_previous",  # Gemini CLI
    "task_progress",  # Cline
    *("toolAction", "toolSummary"),  # Antigravity
    "random_string",  # Cursor
    "_meta",  # MCP's own, one level too deep.
}
_N8N_CHAT = ("action", "sendMessage")
"""n8n adds the fields of its chat message to a call, where the model has not set them."""

_CALLED_ELSEWHERE = {
    "name": "object object_name class_name entity program root variableName viewName",
    "objectName": "object name",
    "type": "object_type",
    "objectType": "type",
    "object_types": "type object_type",
    "action": "mode",
    "system": "client destination",
    "id": "transport dumpId note spoolId",
    "transport": "corrNr",
    "package": "packageName packages root",
    "packages": "package packageName",
    "packageName": "package packages",
    "query": "pattern",
    "method": "onlyMethod",
    "startLine": "firstLine",
    "endLine": "lastLine",
    "toFile": "outputFile",
    "folder": "dir",
    "target": "targetPackage toPackage",
    "maxResults": "limit maxObjects maxMatches",
    "maxRows": "limit maxResults",
    "max_hits_per_object": "maxMatches",
    "sqlFilter": "where filter",
    "sql": "query",
    "columns": "fields",
    "table": "dataSource",
    "variant": "checkVariant",
    "preaudit": "preauditRequested",
    "position": "stackUri",
    "systems": "targets",
    "headers": "contentType",
    "odataVersion": "binding_version",
    "description": "summary",
}
"""What other ADT servers, and our other tools, call a parameter. The first that fits counts."""
_NOT_NEEDED = {
    "lockhandle": "The server keeps the lock of SAPWrite action=lock, and uses it.",
    "includecomponents": "SAPRead type=COMPONENTS lists them.",
    "release": "SAPDebug action=stop always lets the program go on.",
}
_OURS = {ours: set(map(plain, theirs.split())) for ours, theirs in _CALLED_ELSEWHERE.items()}


def is_added_by_client(key: str, value: object) -> bool:
    return key in _ADDED_BY_CLIENTS or (key, value) == _N8N_CHAT


def ours_for(key: str, names: Collection[str]) -> str | None:
    """The one of `names` that is called `key` elsewhere."""
    return next((n for n, theirs in _OURS.items() if n in names and plain(key) in theirs), None)


def meant_by(key: str, names: Collection[str]) -> str | None:
    """The one of `names` that `key` is another name or a misspelling of."""
    by_plain = {plain(name): name for name in names}
    close = difflib.get_close_matches(plain(key[:100]), by_plain, n=1, cutoff=0.7)
    return ours_for(key, names) or (by_plain[close[0]] if close else None)


def is_meant_for_us(key: str, names: Collection[str]) -> bool:
    """Whether a caller expects an effect of `key`, as far as its name tells."""
    return bool(meant_by(key, names)) or any(
        plain(key) in known for known in (_NOT_NEEDED, *_OURS.values())
    )


def no_such_parameter(where: str, keys: Collection[str], names: Collection[str]) -> InvalidInput:
    """The error for `keys`, where only `names` are taken."""
    advice = [
        f"For {key}, write {ours}."
        if (ours := meant_by(key, names))
        else _NOT_NEEDED.get(plain(key))
        for key in keys
    ]
    return InvalidInput(
        f"{where} has no parameter {' or '.join(map(repr, keys))}. It takes: {', '.join(names)}.",
        hint=" ".join(filter(None, advice)),
    )
