"""Findings as SARIF 2.1.0."""

import json
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import quote


def result(rule: str, level: str, text: str, file: str, **region: int | None) -> dict[str, Any]:
    """One finding. `region` has SARIF's own names, such as `startLine`."""
    physical: dict[str, Any] = {"artifactLocation": {"uri": quote(file)}}
    if known := {name: value for name, value in region.items() if value}:
        physical["region"] = known
    return {
        "ruleId": rule,
        "level": level,
        "message": {"text": text},
        "locations": [{"physicalLocation": physical}],
    }


def document(
    tool: str,
    rules: Mapping[str, str],
    results: Iterable[Mapping[str, Any]],
    notices: Iterable[tuple[str, str]],
    **properties: str,
) -> str:
    """One run as JSON. A notice is a level and a text; an `error` makes it incomplete."""
    notices = list(notices)
    driver = {
        "name": tool,
        "rules": [{"id": key, "shortDescription": {"text": text}} for key, text in rules.items()],
    }
    invocation = {
        "executionSuccessful": all(level != "error" for level, _ in notices),
        "toolExecutionNotifications": [
            {"level": level, "message": {"text": text}} for level, text in notices
        ],
    }
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "results": list(results),
        "properties": properties,
    }
    return json.dumps({"version": "2.1.0", "runs": [run]}, ensure_ascii=False, indent=1) + "\n"
