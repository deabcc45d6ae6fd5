"""Sending a change once, and reading back whether it was made.

SAP can answer 200 and do nothing, or report a failure and do the work, and a reply can be lost.
So whatever comes back, the state that is read afterwards decides.
"""

from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

from attrs import frozen

from adt_core import errors
from adt_core._gate.executor import Executor
from adt_core.errors import AdtError, OutcomeUnknown, SapError, UnexpectedReply
from adt_core.wire.operation import Operation

R = TypeVar("R")
S = TypeVar("S")

_NO_READ_BACK = (
    errors.Refused,
    errors.StorageError,
    errors.Unreachable,
    errors.LogonFailed,
    errors.LockLost,
    errors.Unsupported,
    errors.ObjectLocked,
    errors.AlreadyExists,
)
"""Errors that are raised without reading back: nothing ran, or the state is somebody else's."""


@frozen
class Answer(Generic[R]):
    """What came back: the decoded reply, a failure, or a reply that reports a failure."""

    reply: R | None
    failure: AdtError | None

    @property
    def is_refusal(self) -> bool:
        """SAP has said for certain that it did not do the work."""
        failure = self.failure
        is_unreadable = isinstance(failure, UnexpectedReply | errors.LimitExceeded)
        return bool(failure and not failure.leaves_doubt and not is_unreadable)


@frozen
class Outcome(Generic[R, S]):
    """A change, and the state that was read after it."""

    answer: Answer[R]
    state: S
    notes: tuple[str, ...] = ()
    error: AdtError | None = None
    """Set if the state lacks the change. It is `OutcomeUnknown` if that may still come."""

    @property
    def reply(self) -> R | None:
        return self.answer.reply


async def send(
    executor: Executor,
    op: Operation[R],
    look: Callable[[Answer[R]], Awaitable[S]],
    what: str,
    *,
    shows: Callable[[S], bool] = bool,
    in_order: bool = False,
    not_made: Callable[[str], AdtError] = SapError,
) -> Outcome[R, S]:
    """Like `attempt`, but unless the state shows the change, this raises."""
    outcome = await attempt(
        executor, op, look, what, shows=shows, in_order=in_order, not_made=not_made
    )
    if outcome.error:
        raise outcome.error
    return outcome


async def attempt(
    executor: Executor,
    op: Operation[R],
    look: Callable[[Answer[R]], Awaitable[S]],
    what: str,
    *,
    shows: Callable[[S], bool] = bool,
    in_order: bool = False,
    not_made: Callable[[str], AdtError] = SapError,
) -> Outcome[R, S]:
    """Send a change once, then read back once. This raises only if no state was read.

    Args:
        executor: Sends `op`.
        op: The change.
        look: Reads the state of what was changed. It is given SAP's answer.
        what: Names the change in messages, as in "the release of DEVK900001".
        shows: Whether a state has the change.
        in_order: SAP serves the read only once the change has ended, as in one ABAP session.
        not_made: Gives the error for a success that SAP claimed falsely.

    """
    answer = await _run(executor, op)
    failure = answer.failure
    try:
        state = await look(answer)
    except AdtError as error:
        if failure and answer.is_refusal:
            raise failure from None
        raise unknown(what, failure, error) from error
    if shows(state):
        if not failure:
            return Outcome(answer, state)
        executor.record_read_back(op, landed=True)
        note = f"{_sentence(failure.message)} Reading back shows that the change was made."
        return Outcome(answer, state, (note,))
    if failure and failure.may_be_running and not in_order:
        doubt = f"{_sentence(failure.message)} So far {what} does not show on SAP, but may follow."
        return Outcome(answer, state, error=OutcomeUnknown(doubt))
    if not answer.is_refusal:
        executor.record_read_back(op, landed=False)
        if failure:
            failure.leaves_doubt = False
            failure.add_note(
                "Reading back shows that the change was not made. It was not sent again."
            )
    claim = (
        f"SAP reported no error, but the change was not made: reading back does not show {what}."
    )
    return Outcome(answer, state, error=failure or not_made(claim))


def unknown(what: str, failure: AdtError | None, look_failure: AdtError) -> OutcomeUnknown:
    """The error for a change whose state could not be read back."""
    said = _sentence(failure.message) if failure else "SAP reported no error."
    return OutcomeUnknown(
        f"{said} The outcome of {what} is unknown, as reading back failed: {look_failure.message}"
    )


async def _run(executor: Executor, op: Operation[R]) -> Answer[R]:
    try:
        reply = await executor.run(op)
    except AdtError as error:
        if isinstance(error, _NO_READ_BACK) and not error.leaves_doubt:
            raise
        return Answer(None, error)
    return Answer(reply, op.failure(reply))


def _sentence(text: str) -> str:
    return text if text.endswith((".", "!", "?")) else f"{text}."
