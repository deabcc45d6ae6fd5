"""Answering requests from a tape."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

from attrs import evolve

from adt_core import Request, Response
from adt_core.wire import envelope
from adt_testkit.cassettes import envelopes, matching, private
from adt_testkit.cassettes.errors import CassetteMiss
from adt_testkit.cassettes.scrubbing import OWN_USER, PLACEHOLDER, cased_like, within_base64
from adt_testkit.cassettes.tape import FAILURES, Exchange, Tape, as_bytes, as_text

LOGOFF = "/sap/public/bc/icf/logoff"

_HANDSHAKES = tuple(
    f"/sap/bc/adt/{path}" for path in ("core/discovery", "discovery", "compatibility/graph")
)
"""Clients read these to get a token or end a context, more or less often as timing has it."""
_OPTIONAL = (*_HANDSHAKES, f"/sap/bc/adt/{envelope.COLLECTION}")
"""An envelope is stored under its own path only if it failed, and need not be tried again."""
_WITHOUT_PASSWORD = ("/sap/bc/adt/core/http/systeminformation", "/sap/bc/adt/core/http/sessions")
"""Such a logon asks who it is, and how to log off."""
_SESSION = "SAP_SESSIONID_ADT_000"
_CONTEXT = "sap-contextid"
_SESSION_TYPE = "x-sap-adt-sessiontype"


class _Names:
    """What the placeholders turn out to stand for in this replay."""

    def __init__(self) -> None:
        self.logon_user = OWN_USER
        self.bound: dict[str, str] = {}

    def news(self, pairs: Sequence[tuple[str, str]]) -> dict[str, str] | None:
        """The meanings that these pairs add. None if they contradict the known ones."""
        added: dict[str, str] = {}
        for placeholder, value in pairs:
            name, known = placeholder.upper(), self.bound | added
            meanings = [(OWN_USER, self.logon_user), *known.items()]
            holders = {holder for holder, meaning in meanings if meaning.upper() == value.upper()}
            if value.upper() == name or name in holders:
                continue
            is_user = name.startswith("ADTUSER")
            if PLACEHOLDER.fullmatch(value) or (is_user and (holders or name in known)):
                return None
            added[name] = value
        return added

    def restore(self, text: str) -> str:
        meanings = {OWN_USER: self.logon_user} | self.bound

        def meaning(found: re.Match[str]) -> str:
            placeholder = found[0]
            # A text that was sent may spell the recorded user. Their drafts stay the logon's own.
            if placeholder == OWN_USER and text.endswith('changedBy="', 0, found.start()):
                return self.logon_user.upper()
            value = meanings.get(placeholder.upper(), placeholder)
            is_user = placeholder.upper().startswith("ADTUSER")
            return cased_like(placeholder, value) if is_user else value

        return PLACEHOLDER.sub(meaning, text)


class Player:
    """Plays each answer once, in the recorded order among requests that are the same."""

    def __init__(self, tape: Tape, name: str, ignored: Collection[str] = ()) -> None:
        self.misses: list[CassetteMiss] = []
        self._name, self._ignored, self._exchanges = name, ignored, tape.exchanges
        self._played: set[int] = set()
        self._doubted: set[int] = set()
        """Played as parts that a client asks for again, singly."""
        self._names = _Names()
        self._places: defaultdict[str, list[int]] = defaultdict(list)
        for index, exchange in enumerate(tape.exchanges):
            self._places[matching.key_of(exchange.request, ignored)].append(index)
        self._templates = {
            key: matching.Template.of(key) for key in self._places if PLACEHOLDER.search(key)
        }

    @property
    def unplayed(self) -> list[Request]:
        left = (e.request for index, e in enumerate(self._exchanges) if index not in self._played)
        return [
            x for x in left if not (x.path in _OPTIONAL or x.path.startswith(_WITHOUT_PASSWORD))
        ]

    def answer(self, request: Request) -> Response:
        if request.path == LOGOFF:
            return Response(200)
        if credentials := private.basic_credentials(request.headers.get("authorization", "")):
            self._names.logon_user = credentials[0] or OWN_USER
        played, bound = set(self._played), dict(self._names.bound)
        try:
            parts = envelopes.parts_of(request)
            reply = self._envelope(request, parts) if parts else self._single(request)
        except CassetteMiss as miss:
            self._played, self._names.bound = played, bound
            self.misses.append(miss)
            raise
        return _in_session(request, reply)

    def _envelope(self, request: Request, parts: Sequence[Request]) -> Response:
        outline = envelopes.outline(request, parts)
        failed, first = self._next(outline), self._next(parts[0])
        if failed and (first is None or failed[0] < first[0]):
            return self._single(outline)
        return envelopes.pack_replies([self._single(part, is_part=True) for part in parts])

    def _single(self, request: Request, *, is_part: bool = False) -> Response:
        if found := self._next(request):
            index, news = found
            self._played.add(index)
            self._names.bound |= news
            reply = self._reply(request, index)
            if is_part and envelope.is_doubtful(request, reply):
                self._doubted.add(index)
            return reply
        if not is_part and (again := self._doubted & dict(self._recordings(request)).keys()):
            self._doubted.remove(max(again))
            return self._reply(request, max(again))
        if request.path in _HANDSHAKES and request.method in {"GET", "HEAD"}:
            if earlier := self._recordings(request):
                return self._reply(request, max(earlier)[0])
            if _fetches_token(request) or request.headers.get(_SESSION_TYPE) == "stateless":
                return Response(200)
        raise self._miss(request)

    def _recordings(self, request: Request) -> list[tuple[int, dict[str, str]]]:
        """Where the request was recorded, and what that would say about placeholders."""
        key = matching.key_of(request, self._ignored)
        fits: dict[str, dict[str, str]] = {key: {}} if key in self._places else {}
        for other, template in self._templates.items():
            pairs = template.read(key)
            if pairs is not None and (news := self._names.news(pairs)) is not None:
                fits.setdefault(other, news)
        certain = {other: news for other, news in fits.items() if not news}
        chosen = certain or fits
        return [(index, news) for other, news in chosen.items() for index in self._places[other]]

    def _next(self, request: Request) -> tuple[int, dict[str, str]] | None:
        def rank(found: tuple[int, dict[str, str]]) -> tuple[bool, int]:
            accepted = self._exchanges[found[0]].request.headers.get("accept")
            return accepted != request.headers.get("accept"), found[0]

        left = (found for found in self._recordings(request) if found[0] not in self._played)
        return min(left, key=rank, default=None)

    def _reply(self, request: Request, index: int) -> Response:
        """The recorded answer, made to fit what this client has cached."""
        exchange, restore = self._exchanges[index], self._names.restore
        reply = exchange.outcome
        if isinstance(reply, str):
            raise FAILURES[reply](f"{_title(request)} got no reply when it was recorded: {reply}.")
        cached = request.headers.get("if-none-match", "")
        if cached != restore(exchange.request.headers.get("if-none-match", "")):
            if reply.status == 304:
                reply = self._full_reply(exchange, index)
            if cached and reply.status == 200 and cached == restore(reply.headers.get("etag", "")):
                return Response(304, {"etag": cached})
        body = restore(within_base64(as_text(reply.body), restore))
        headers = {name: restore(value) for name, value in reply.headers.items()}
        return Response(reply.status, headers, as_bytes(body))

    def _full_reply(self, unchanged: Exchange, index: int) -> Response:
        request = unchanged.request
        for earlier in reversed(self._exchanges[:index]):
            reply = earlier.outcome
            if (
                isinstance(reply, Response)
                and reply.status == 200
                and earlier.request.path.lower() == request.path.lower()
                and reply.headers.get("etag") == request.headers.get("if-none-match")
            ):
                return reply
        raise CassetteMiss(
            f"{self._name} has only a 304 for {_title(request)}, and this client has not cached"
            " that version.",
            hint="Record the cassette again, with the client's cache empty.",
        )

    def _miss(self, request: Request) -> CassetteMiss:
        start = f"{self._name} has no answer for {_title(request)}"
        if count := len(self._recordings(request)):
            times = "once" if count == 1 else f"{count} times"
            return CassetteMiss(f"{start}: it was recorded {times}, and each answer plays once.")
        key = matching.key_of(request, self._ignored)
        open_first = sorted(self._places, key=lambda k: self._played.issuperset(self._places[k]))
        near = matching.nearest(key, open_first)
        if near is None:
            return CassetteMiss(f"{start}: it is empty.")
        left = [index for index in self._places[near] if index not in self._played]
        number = (left or self._places[near])[0] + 1
        diff = matching.difference(self._names.restore(near), key)
        return CassetteMiss(f"{start}. The nearest recording is exchange {number}:\n{diff}")


def _title(request: Request) -> str:
    return f"{request.method} {request.path}"


def _fetches_token(request: Request) -> bool:
    return request.headers.get("x-csrf-token", "").lower() == "fetch"


def _in_session(request: Request, reply: Response) -> Response:
    """Add the token and the cookies, none of which a cassette stores. Any logon is good."""
    if reply.status == 401:
        return reply
    sent = request.headers.get("cookie", "")
    mode = request.headers.get(_SESSION_TYPE, "").lower()
    in_context = f"{_CONTEXT}=replay" in sent
    cookies = [] if _SESSION in sent else [f"{_SESSION}=replay; path=/"]
    if mode == ("stateless" if in_context else "stateful"):
        cookies.append(f"{_CONTEXT}={'0' if in_context else 'replay'}; path=/")
    token = {"x-csrf-token": "replay"} if _fetches_token(request) else {}
    return evolve(reply, headers=token | reply.headers, cookies=tuple(cookies))
