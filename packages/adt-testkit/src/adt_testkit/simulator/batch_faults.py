"""Ways in which the batch envelope could be broken on a system that lists it."""

from collections.abc import Callable

from attrs import define, evolve

from adt_testkit.simulator.state.system import System
from adt_testkit.simulator.wire import errors, multipart
from adt_testkit.simulator.wire.http import HTML, TEXT, Reply, Request

_STATUSES = ("400", "403", "404", "406", "413", "415", "500", "501", "502")
_WHOLE: dict[str, Callable[[list[Reply]], Reply]] = {
    "page": lambda _: Reply.of("<html><title>Request rejected</title></html>", HTML),
    "count": lambda replies: multipart.pack(replies[1:]),
    "cut": lambda replies: _halved(multipart.pack(replies)),
}
_PARTS: dict[str, Callable[[Reply], Reply]] = {
    "part-304": lambda _: Reply(304),
    "part-400": lambda _: errors.bad_request("The part was not understood").reply(),
    "part-403": lambda _: errors.csrf_refused(),
    "part-404": lambda _: errors.no_endpoint(),
    "part-406": lambda _: Reply.of("Not acceptable", TEXT, 406),
    "part-500": lambda _: Reply.of("Internal error", TEXT, 500),
    "part-cut": lambda reply: _halved(reply, announced=True),
}
BATCH_FAULTS = (*_STATUSES, *_WHOLE, *_PARTS, "buffered")
"""What `Simulator(batch=...)` takes beside True and False."""


@define
class BatchFault:
    """How this system's envelope is broken. An empty `name` means that it works."""

    name: str = ""

    def refusal(self) -> Reply | None:
        """Give the answer to an envelope none of whose parts run."""
        if self.name not in _STATUSES:
            return None
        return Reply.of("The envelope was refused", TEXT, int(self.name))

    def answer(self, parts: list[Request], replies: list[Reply]) -> Reply:
        """Pack the replies."""
        if self.name in _PARTS:
            replies = list(map(_PARTS[self.name], replies))
        if self.name == "buffered":  # The version of a resource that is read first stays.
            first: dict[object, Reply] = {}
            replies = [
                first.setdefault(part.path if "version" in part.query else part, reply)
                for part, reply in zip(parts, replies, strict=True)
            ]
        return _WHOLE.get(self.name, multipart.pack)(replies)


class BatchSetup:
    """The part of `Simulator` that concerns the envelope."""

    _system: System

    def break_batch(self, fault: str) -> None:
        """Break every envelope from now on, in one of the ways of `BATCH_FAULTS`."""
        if fault not in BATCH_FAULTS:
            raise ValueError(f"Unknown batch fault {fault!r}. Known: {', '.join(BATCH_FAULTS)}.")
        self._system.state(BatchFault).name = fault


def _halved(reply: Reply, *, announced: bool = False) -> Reply:
    if announced:
        reply.headers["Content-Length"] = str(len(reply.body))
    return evolve(reply, body=reply.body[: len(reply.body) // 2])
