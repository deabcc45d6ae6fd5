"""Getting requests answered by one system: retries of reads, media types and envelopes."""

import asyncio
import copy
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from attrs import evolve

from adt_core.errors import AdtError, NetworkError, TimedOut, Unreachable
from adt_core.ops import system
from adt_core.ops.system import Discovery
from adt_core.runtime.context import Context
from adt_core.runtime.session import Session
from adt_core.runtime.tasks import gather
from adt_core.wire import envelope, faults, media
from adt_core.wire.http import Request, Response

_MAX_PAUSE = 10


class Channel:
    """Remembers what this system turned out to accept. It judges nothing: the executor does."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.has_batch: bool | None = None
        """Unknown until the first envelope."""
        self.revision = 0
        """Moves with every change that is sent, which outdates whatever was found out before."""
        self._accepted: dict[tuple[str, ...], str] = {}
        self._discovery: Discovery | None = None
        self._discovering = asyncio.Lock()

    @asynccontextmanager
    async def apart(self) -> AsyncIterator["Channel"]:
        """A channel on a logon of its own. Its changes do not move this one's revision."""
        async with self.session.apart() as session:
            other = copy.copy(self)
            other.session = session
            try:
                yield other
            finally:
                self.has_batch = other.has_batch if self.has_batch is None else self.has_batch

    @asynccontextmanager
    async def aside(self) -> AsyncIterator["Channel"]:
        """A channel for long waits, on a logon of its own and outside the cap."""
        async with self.session.apart(aside=True) as session:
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
                self._discovery = op.finish(await self._send(op.request, None, changes=False))
            return self._discovery

    async def send(self, request: Request, context: Context | None, *, changes: bool) -> Response:
        response = await self._send(self._adapt(request), context, changes=changes)
        return await self._negotiate(request, response, context, changes=changes)

    async def read_all(self, requests: Sequence[Request]) -> list[Response]:
        """Answer many reads in few round trips, in any order."""
        in_flight = self.session.authenticator.line.slots.for_long
        groups = await gather(
            self._read_group([requests[index] for index in indexes])
            for indexes in envelope.spread(len(requests), in_flight)
        )
        return [response for group in groups for response in group]

    async def send_envelope(
        self, requests: Sequence[Request], *, changes: bool
    ) -> list[Response] | None:
        """The replies in order, or None if nothing ran and single requests must be sent."""
        if len(requests) < 2 or self.has_batch is False:
            return None
        packed = envelope.pack([self._adapt(request) for request in requests])
        packed = evolve(packed, once=any(request.once for request in requests))
        response = await self._send(packed, None, changes=changes)
        if not (envelope.is_served(response) or _is_about_logon(response)):
            self.has_batch = False
            return None
        faults.raise_for_fault(response)
        self.has_batch = True
        return envelope.unpack(response, len(requests))

    async def _read_group(self, requests: Sequence[Request]) -> list[Response]:
        replies = await self.send_envelope(requests, changes=False)
        if replies is None:
            return await gather(self.send(request, None, changes=False) for request in requests)
        return [
            await self._negotiate(request, reply, None, changes=False)
            for request, reply in zip(requests, replies, strict=True)
        ]

    async def _send(self, request: Request, context: Context | None, *, changes: bool) -> Response:
        """A stateless read gets a second try after a dropped connection or a busy signal."""
        if changes or context or request.once:
            try:
                once = evolve(request, once=True) if changes else request
                return await self.session.send(once, context)
            finally:
                self.revision += changes
        try:
            response = await self.session.send(request)
        except (TimedOut, Unreachable):
            raise
        except NetworkError:
            return await self.session.send(request)
        if response.status not in {429, 503}:
            return response
        pause = response.headers.get("retry-after", "")
        await asyncio.sleep(min(int(pause), _MAX_PAUSE) if pause.isdecimal() else 1)
        return await self.session.send(request)

    async def _negotiate(
        self,
        request: Request,
        response: Response,
        context: Context | None,
        *,
        changes: bool,
    ) -> Response:
        header = media.REFUSED_HEADER.get(response.status, "")
        # A 406 can come after the work is done, so a change or a run is only repeated on 415.
        if header not in request.headers or ((changes or request.once) and response.status == 406):
            return response
        offered = media.named_types(response) or await self._announced(request.path)
        for candidate in media.alternatives(header, request.headers[header], offered):
            other = self._adapt(request).with_headers({header: candidate})
            retry = await self._send(other, context, changes=changes)
            if retry.status != response.status:
                self._accepted[_resource(request, header)] = candidate
                return retry
        return response

    async def _announced(self, path: str) -> Sequence[str]:
        try:
            return (await self.discovery()).media_types(path)
        except AdtError:
            return ()

    def _adapt(self, request: Request) -> Request:
        if not self._accepted:
            return request
        known = {name: self._accepted.get(_resource(request, name)) for name in request.headers}
        return request.with_headers({name: value for name, value in known.items() if value})


def _resource(request: Request, header: str) -> tuple[str, ...]:
    """Requests with the same key get the same media type."""
    segments = request.path.split("/")
    return (
        request.method,
        header,
        request.headers[header],
        str(len(segments)),
        *segments[:6],
    )


def _is_about_logon(response: Response) -> bool:
    return faults.wants_logon(response) or faults.wants_token(response)
