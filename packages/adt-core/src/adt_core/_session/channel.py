"""The first step of a request: media types, batch envelopes and second tries of reads."""

import asyncio
import copy
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from attrs import evolve

from adt_core._session.session import Session
from adt_core._session.stateful_context import StatefulContext
from adt_core._util.log import log
from adt_core._util.outages import note_outage, noting_outages
from adt_core._util.tasks import gather
from adt_core.errors import (
    AdtError,
    LimitExceeded,
    NetworkError,
    TimedOut,
    UnexpectedReply,
    Unreachable,
)
from adt_core.ops import system
from adt_core.ops.system import Discovery
from adt_core.wire import envelope, faults, media
from adt_core.wire.http import Request, Response

_MAX_PAUSE = 10


class Channel:
    """Sends requests, and remembers which media types the system accepts.

    It checks no policy: the executor does that.
    """

    def __init__(self, session: Session) -> None:
        self.session = session
        self._traits = session.authenticator.account.traits
        self.revision = 0
        """Grows with each change that is sent, so that a cache can tell it is outdated."""
        self._accepted: dict[tuple[str, ...], str] = {}
        self._discovery: Discovery | None = None
        self._discovering = asyncio.Lock()

    @property
    def has_batch(self) -> bool | None:
        """Whether reads go in envelopes. It is unknown until the first logon."""
        if self.batch_problem or not self.session.authenticator.config.batch:
            return False
        return self._traits.lists_batch

    @property
    def batch_problem(self) -> str:
        """Why envelopes were given up on this system, if they were."""
        return self._traits.batch_problem

    @asynccontextmanager
    async def separate_logon(
        self, *, waits: bool = True, language: str | None = None
    ) -> AsyncIterator["Channel"]:
        """A channel on a logon of its own. Its changes do not raise this channel's revision."""
        async with self.session.separate_logon(waits=waits, language=language) as session:
            other = copy.copy(self)
            other.session = session
            yield other

    @asynccontextmanager
    async def uncapped_logon(self) -> AsyncIterator["Channel"]:
        """A channel for long waits, on a logon of its own and outside the cap on requests."""
        async with self.session.separate_logon(uncapped=True) as session:
            other = copy.copy(self)
            other.session = session
            try:
                yield other
            finally:
                self.revision += 1

    async def discovery(self) -> Discovery:
        """The discovery document. It is large and slow, so it is read once, on first need."""
        async with self._discovering:
            if self._discovery is None:
                op = system.discovery()
                self._discovery = op.finish(
                    await self._send_retrying_reads(op.request, None, changes=False)
                )
            return self._discovery

    async def send_negotiating(
        self, request: Request, context: StatefulContext | None, *, changes: bool
    ) -> Response:
        """Send a request. If SAP refuses its media type, try others, and remember which works."""
        with noting_outages():
            response = await self._send_retrying_reads(
                self._with_accepted_types(request), context, changes=changes
            )
        if response.status in {502, 503, 504}:
            note_outage(f"HTTP {response.status}")
        return await self._negotiate_media_type(request, response, context, changes=changes)

    async def read_all(
        self, requests: Sequence[Request], *, at_once: bool = False
    ) -> list[Response]:
        """Answer many reads, in few round trips where the system can. They run in any order."""
        in_flight = self.session.authenticator.connection.slots.for_long
        groups = envelope.plan(requests, in_flight, at_once=at_once)
        with noting_outages():
            if self.has_batch is None:
                await self.session.logons.get()
            answers = await gather(self._read_group([requests[i] for i in g]) for g in groups)
        replies: dict[int, Response] = {}
        for group, answer in zip(groups, answers, strict=True):
            replies.update(zip(group, answer, strict=True))
        return [replies[index] for index in range(len(requests))]

    async def _read_group(self, requests: Sequence[Request]) -> list[Response]:
        if len(requests) < 2 or not self.has_batch:
            return await self._read_singly(requests)
        adapted = [self._with_accepted_types(request) for request in requests]
        try:
            reply = await self._send_retrying_reads(envelope.pack(adapted), None, changes=False)
            parts = envelope.unpack(reply, len(requests))
        except Unreachable:
            raise
        except (NetworkError, UnexpectedReply, LimitExceeded) as error:
            replies = await self._read_singly(requests)
            if not all(map(faults.is_unavailable, replies)):  # Else SAP is down, not the envelope.
                self._give_up_envelopes(error.message)
            return replies
        return await self._recheck_parts(requests, adapted, parts)

    async def _recheck_parts(
        self, requests: Sequence[Request], sent: Sequence[Request], parts: Sequence[Response]
    ) -> list[Response]:
        """Send each doubtful part again singly, and all parts if envelopes prove unreliable."""

        async def repeat(index: int) -> Response:
            request, part = requests[index], parts[index]
            single = await self._send_retrying_reads(sent[index], None, changes=False)
            if single.status != part.status or not envelope.is_doubtful(sent[index], single):
                self._give_up_envelopes(
                    f"{request.method} {request.path} got another reply in an envelope"
                    f" (HTTP {part.status}) than alone (HTTP {single.status})."
                )
            return await self._negotiate_media_type(request, single, None, changes=False)

        doubts = [i for i, part in enumerate(parts) if envelope.is_doubtful(sent[i], part)]
        replies = dict(zip(doubts, await gather(map(repeat, doubts)), strict=True))
        if self.batch_problem:
            rest = [index for index in range(len(parts)) if index not in replies]
            replies |= zip(rest, await self._read_singly([requests[i] for i in rest]), strict=True)
        return [replies.get(index, part) for index, part in enumerate(parts)]

    async def _read_singly(self, requests: Sequence[Request]) -> list[Response]:
        return await gather(
            self.send_negotiating(request, None, changes=False) for request in requests
        )

    def _give_up_envelopes(self, problem: str) -> None:
        if not self.batch_problem:
            log.warning("reads go singly from now on", reason=problem)
            self._traits.batch_problem = problem

    async def _send_retrying_reads(
        self, request: Request, context: StatefulContext | None, *, changes: bool
    ) -> Response:
        """Send a request. A stateless read is repeated once after a hang-up or a 429 or 503."""
        if changes or context or request.once:
            try:
                once = evolve(request, once=True) if changes else request
                return await self.session.send_in_logon(once, context)
            finally:
                self.revision += changes
        try:
            response = await self.session.send_in_logon(request)
        except (TimedOut, Unreachable):
            raise
        except NetworkError:
            return await self.session.send_in_logon(request)
        if faults.lost_database(response):  # The session has retired that logon.
            return await self.session.send_in_logon(request)
        if response.status not in {429, 503}:
            return response
        pause = response.headers.get("retry-after", "")
        await asyncio.sleep(min(int(pause), _MAX_PAUSE) if pause.isdecimal() else 1)
        return await self.session.send_in_logon(request)

    async def _negotiate_media_type(
        self,
        request: Request,
        response: Response,
        context: StatefulContext | None,
        *,
        changes: bool,
    ) -> Response:
        header = media.refused_header(request, response)
        # SAP can refuse Accept after it has done the work, so a change or a run is not repeated.
        if header not in request.headers or ((changes or request.once) and header == "accept"):
            return response
        sent = request.headers[header]
        if response.status == 400:
            candidates = media.unversioned(sent, request.path)
        else:
            offered = media.named_types(response) or await self._announced_types(request.path)
            candidates = media.alternatives(header, sent, offered)
        for candidate in candidates:
            other = self._with_accepted_types(request).with_headers({header: candidate})
            retry = await self._send_retrying_reads(other, context, changes=changes)
            if retry.status != response.status:
                self._accepted[_resource(request, header)] = candidate
                return retry
        return response

    async def _announced_types(self, path: str) -> Sequence[str]:
        try:
            return (await self.discovery()).media_types(path)
        except AdtError:
            return ()

    def _with_accepted_types(self, request: Request) -> Request:
        if not self._accepted:
            return request
        known = {name: self._accepted.get(_resource(request, name)) for name in request.headers}
        return request.with_headers({name: value for name, value in known.items() if value})


def _resource(request: Request, header: str) -> tuple[str, ...]:
    """The key under which an accepted media type is remembered for similar requests."""
    segments = request.path.split("/")
    return (
        request.method,
        header,
        request.headers[header],
        str(len(segments)),
        *segments[:6],
    )
