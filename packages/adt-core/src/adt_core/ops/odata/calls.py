"""GET requests to an OData service, their rows, their timing and their errors."""

import json
import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any, TypeVar

from attrs import frozen

from adt_core import errors
from adt_core.errors import UnexpectedReply
from adt_core.ops.odata.metadata import ServiceModel, decode_model
from adt_core.ops.odata.urls import ODataUrl
from adt_core.wire import faults, xml
from adt_core.wire.http import Request, Response
from adt_core.wire.operation import Effect, Operation

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

NOT_REGISTERED = "/IWFND/MED/170"
TRANSACTION, TIMESTAMP = "transactionid", "timestamp"
"""The keys of an error's `properties` that lead to its entry in the gateway's log."""

_BY_STATUS = {403: errors.NotAuthorized, 404: errors.NotFound, 409: errors.AlreadyExists}
_V2_DATE = re.compile(r"/Date\((-?\d{1,15})(?:[+-]\d+)?\)/")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MAX_DETAILS = 5


@frozen(eq=False)
class ODataCall(Operation[T_co]):
    """An operation whose failure comes as an OData error document."""

    def finish(self, response: Response) -> T_co:
        if not faults.wants_logon(response) and (error := _error(response)):
            raise error
        return super().finish(response)


@frozen
class RowPage:
    """Entities without their technical members. Of `$count`, there is only the `total`."""

    rows: tuple[dict[str, Any], ...]
    total: int | None
    has_more: bool


@frozen
class Timed:
    """A reply without its body."""

    status: int
    size: int
    statistics: dict[str, int]


def metadata(service: ODataUrl) -> Operation[ServiceModel]:
    request = _get(ODataUrl(service.root, ("$metadata",)), "application/xml")
    return ODataCall(request, lambda reply: decode_model(service.root, reply.body), Effect.READ)


def rows(url: ODataUrl, tables: tuple[str, ...], *, raw: bool = True) -> Operation[RowPage]:
    return _reading(url, partial(decode_rows, is_v4=url.is_v4), tables, raw=raw)


def timing(url: ODataUrl, tables: tuple[str, ...]) -> Operation[Timed]:
    """As a header, `sap-statistics` would not give the gateway's figures."""
    return _reading(url.with_option("sap-statistics", "true"), decode_timing, tables, raw=True)


def _reading(
    url: ODataUrl, decode: Callable[[Response], T], tables: tuple[str, ...], *, raw: bool
) -> Operation[T]:
    accept = "text/plain, */*;q=0.8" if url.segments[-1] == "$count" else "application/json"
    return ODataCall(_get(url, accept), decode, Effect.DATA, tables=tables, raw=raw)


def _get(url: ODataUrl, accept: str) -> Request:
    """`once` keeps it from following a redirect, whose target nobody has judged."""
    return Request("GET", url.path, url.options, {"accept": accept}, slow=True, once=True)


def decode_timing(response: Response) -> Timed:
    pairs = re.findall(r"(\w+)\s*=\s*(\d{1,12})\b", response.headers.get("sap-statistics", ""))
    return Timed(response.status, len(response.body), {k.lower(): int(v) for k, v in pairs})


def decode_rows(response: Response, *, is_v4: bool) -> RowPage:
    if response.status == 204:
        return RowPage((), None, has_more=False)
    document = _json(response)
    if isinstance(document, int):
        return RowPage((), document, has_more=False)
    body = document.get("d") if isinstance(document, dict) and not is_v4 else document
    body = {"results": body} if isinstance(body, list) and not is_v4 else body
    if not isinstance(body, dict):
        raise UnexpectedReply(
            f"The service did not answer in JSON, but as {response.media_type!r}."
        )
    listed = body.get("value" if is_v4 else "results")
    found = (_plain(each) for each in (listed if isinstance(listed, list) else [body]))
    total = str(body.get("@odata.count", body.get("__count", "")))
    return RowPage(
        tuple(each if isinstance(each, dict) else {"value": each} for each in found),
        int(total) if total.isdecimal() else None,
        has_more=bool(body.get("@odata.nextLink") or body.get("__next")),
    )


def _json(response: Response) -> Any:
    """Decimals stay text, as a float would round them."""
    try:
        return json.loads(response.text, parse_float=str, parse_constant=str)
    except (ValueError, RecursionError):
        return None


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(each) for each in value]
    if isinstance(value, str) and (date := _V2_DATE.fullmatch(value)):
        try:
            return (
                (_EPOCH + timedelta(milliseconds=int(date[1]))).isoformat().replace("+00:00", "Z")
            )
        except OverflowError:
            return value
    if not isinstance(value, dict):
        return value
    if isinstance(value.get("results"), list) and "__metadata" not in value:
        return _plain(value["results"])
    return {
        name: _plain(member)
        for name, member in value.items()
        if not name.startswith(("@", "#", "__metadata"))
        and not (isinstance(member, dict) and "__deferred" in member)
    }


def _error(response: Response) -> errors.SapError | None:
    """The error in a reply, which is XML where SAP failed before it read what we accept."""
    if response.status < 400 and not re.match(rb'\s*\{\s*"error"\s*:\s*\{', response.body):
        return None
    document = _json(response)
    error = document.get("error") if isinstance(document, dict) else _as_members(response)
    return decode_error(error, response.status) if isinstance(error, dict) else None


def decode_error(error: dict[str, Any], status: int) -> errors.SapError:
    leaves = list(_leaves(error))
    messages = dict.fromkeys(text for key, text in leaves if key in {"message", "value"} and text)
    code = str(error.get("code") or "")
    kind = errors.Unsupported if code == NOT_REGISTERED else _BY_STATUS.get(status, errors.SapError)
    return kind(
        " | ".join(list(messages)[:_MAX_DETAILS]) or "SAP gave no reason.",
        status=status,
        type=code,
        properties={key: text for key, text in leaves if key in {TRANSACTION, TIMESTAMP}},
    )


def _as_members(response: Response) -> dict[str, Any] | None:
    def members(node: xml.Node) -> Any:
        return {each.name: members(each) for each in node.children()} or node.text().strip()

    try:
        found = members(xml.parse(response.body, "error"))
    except errors.AdtError:
        return None
    return found if isinstance(found, dict) else None


def _leaves(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Each text by its key, in lower case and without the vocabulary that V4 puts before it."""
    if isinstance(value, dict):
        for name, member in value.items():
            yield from _leaves(member, name.rpartition(".")[2].lower())
    elif isinstance(value, list):
        for member in value:
            yield from _leaves(member, key)
    elif isinstance(value, str):
        yield key, value.strip()
