"""The content of a cassette, and its file format."""

import base64
import json
import os
import re
import uuid
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import parse_qsl

from attrs import field, frozen

from adt_core import Request, Response, errors
from adt_testkit.cassettes.errors import CassetteError

T = TypeVar("T")

VERSION = 1
FAILURES: dict[str, type[errors.NetworkError]] = {
    "unreachable": errors.Unreachable,
    "timeout": errors.TimedOut,
    "dropped": errors.NetworkError,
}

_MARK = "adt_cassette"
_KINDS = {dict: "an object", list: "a list", str: "text", int: "a whole number"}
_LINE_ENDS = re.compile(r"(?<=\n)")
_LINE_AND_TAG_ENDS = re.compile(r"(?<=\n)|(?<=>)(?=<)")


@frozen
class Exchange:
    """One request, sent alone or as a part of an envelope, and what came of it."""

    request: Request
    outcome: Response | str
    """The reply, or a key of FAILURES."""


@frozen
class Tape:
    """Exchanges in the order in which their requests were sent."""

    exchanges: tuple[Exchange, ...]
    origin: str = ""
    settings: Mapping[str, Any] = field(factory=dict)
    """What decides which requests the SDK sends."""


def request_to(method: str, target: str, headers: Mapping[str, str], body: bytes) -> Request:
    path, _, query = target.partition("?")
    return Request(method, path, parse_qsl(query), headers, body)


def as_text(body: bytes) -> str:
    """Any body as text that `as_bytes` turns into the same bytes."""
    return body.decode(errors="surrogateescape")


def as_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def pieces(text: str) -> list[str]:
    """Cut text into lines, and XML, which SAP sends as one line, also between its tags."""
    cuts = _LINE_AND_TAG_ENDS if text.startswith(("<", "\ufeff<")) else _LINE_ENDS
    return [piece for piece in cuts.split(text) if piece]


def save(tape: Tape, path: Path) -> None:
    """Replace the file in one step, so that it is never half written."""
    document = {
        _MARK: VERSION,
        "origin": tape.origin,
        "settings": tape.settings,
        "exchanges": [_write_exchange(exchange) for exchange in tape.exchanges],
    }
    text = json.dumps(document, indent=2, ensure_ascii=False) + "\n"
    target = path.resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("xb") as file:
            file.write(text.encode(errors="backslashreplace"))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise CassetteError(f"The cassette {path} cannot be written: {error}") from None
    finally:
        with suppress(OSError):
            draft.unlink()


def load(path: Path) -> Tape:
    try:
        return _read_tape(json.loads(path.read_bytes()), path)
    except FileNotFoundError:
        raise CassetteError(
            f"There is no cassette {path}.",
            hint="Record it: with mode once, `pytest --adt-record=once` or `adt-testkit record`.",
        ) from None
    except OSError as error:
        raise CassetteError(f"The cassette {path} cannot be read: {error}") from None
    except (ValueError, RecursionError) as error:
        raise damaged(path, error) from None


def damaged(path: Path, cause: Exception) -> CassetteError:
    return CassetteError(
        f"The cassette {path} is damaged: {cause}",
        hint="Restore it from version control, or record it again.",
    )


def _write_exchange(exchange: Exchange) -> dict[str, Any]:
    request, outcome = exchange.request, exchange.outcome
    sent = {"method": request.method, "target": request.target, **_write_content(request)}
    if isinstance(outcome, str):
        return {"request": sent, "failure": outcome}
    return {"request": sent, "response": {"status": outcome.status, **_write_content(outcome)}}


def _write_content(message: Request | Response) -> dict[str, Any]:
    content: dict[str, Any] = {"headers": dict(sorted(message.headers.items()))}
    try:
        content["body"] = pieces(message.body.decode())
    except UnicodeDecodeError:
        content["base64"] = base64.encodebytes(message.body).decode().split()
    return {name: value for name, value in content.items() if value}


def _read_tape(document: Any, path: Path) -> Tape:
    version = _take(_checked(document, dict, "its content"), _MARK, int)
    if version > VERSION:
        raise CassetteError(
            f"The cassette {path} has format version {version}; this release reads {VERSION}.",
            hint="Upgrade adt-testkit, or record the cassette again.",
        )
    if version < 1:
        raise ValueError(f"there is no format version {version}.")
    _only(document, _MARK, "origin", "settings", "exchanges")
    exchanges = []
    for number, entry in enumerate(_take(document, "exchanges", list), 1):
        try:
            exchanges.append(_read_exchange(_checked(entry, dict, "it")))
        except (ValueError, errors.InvalidInput) as error:
            raise ValueError(f"exchange {number}: {error}") from None
    origin, settings = _take(document, "origin", str, ""), _take(document, "settings", dict, {})
    return Tape(tuple(exchanges), origin, settings)


def _read_exchange(entry: dict[str, Any]) -> Exchange:
    _only(entry, "request", "failure" if "failure" in entry else "response")
    sent = _take(entry, "request", dict)
    method, target = _take(sent, "method", str).upper(), _take(sent, "target", str)
    request = request_to(method, target, *_read_content(sent, "method", "target"))
    if "failure" in entry:
        if _take(entry, "failure", str) not in FAILURES:
            raise ValueError(f'"failure" must be one of {", ".join(FAILURES)}.')
        return Exchange(request, entry["failure"])
    reply = _take(entry, "response", dict)
    if not 200 <= (status := _take(reply, "status", int)) <= 599:
        raise ValueError(f"{status} is no HTTP status of a reply.")
    return Exchange(request, Response(status, *_read_content(reply, "status")))


def _read_content(message: dict[str, Any], *others: str) -> tuple[dict[str, str], bytes]:
    key = "base64" if "base64" in message else "body"
    _only(message, *others, "headers", key)
    headers = _take(message, "headers", dict, {})
    for name, value in headers.items():
        if re.search(r"[\r\n]", name + _checked(value, str, f'the header "{name}"')):
            raise ValueError(f"the header {name!r} holds a line break.")
    text = "".join(
        _checked(line, str, f'each line of "{key}"') for line in _take(message, key, list, [])
    )
    return headers, base64.b64decode(text, validate=True) if key == "base64" else text.encode()


def _take(table: dict[str, Any], key: str, kind: type[T], default: T | None = None) -> T:
    if key not in table and default is None:
        raise ValueError(f'"{key}" is missing.')
    return _checked(table.get(key, default), kind, f'"{key}"')


def _checked(value: object, kind: type[T], label: str) -> T:
    if isinstance(value, kind) and not isinstance(value, bool):
        return value
    raise ValueError(f"{label} must be {_KINDS[kind]}.")


def _only(table: dict[str, Any], *known: str) -> None:
    """A mistyped "body" must not pass for an empty one."""
    if unknown := sorted(table.keys() - set(known)):
        raise ValueError(f'"{unknown[0]}" does not belong here, only {", ".join(known)}.')
