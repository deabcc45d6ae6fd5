"""Every error that the SDK raises. Each says what happened and what to do next."""

from collections.abc import Mapping

from attrs import field, frozen

_LONGEST_LINE = 2000
_LONGEST_MESSAGE = 30_000
_KEPT = 300


def _without_echo(text: str) -> str:
    """A line or a message this long quotes a huge input. Its ends are enough to tell which."""
    lines = (_ends(line, _LONGEST_LINE, _KEPT) for line in text.split("\n"))
    return _ends("\n".join(lines), _LONGEST_MESSAGE, _LONGEST_LINE)


def _ends(text: str, longest: int, kept: int) -> str:
    if len(text) <= longest:
        return text
    return f"{text[:kept]}[... {len(text) - 2 * kept:,} more characters ...]{text[-kept:]}"


class AdtError(Exception):
    """The root of the tree. `hint` is the next step, and may be empty."""

    hint = ""
    leaves_doubt = False
    """SAP may have run the request in spite of this error."""
    is_passing = False
    """It says nothing about what was asked, and the same request may work later."""
    quotes_source = False
    """The caller needs all of its text, so none of it is left out."""

    def __init__(self, message: str, *, hint: str = "") -> None:
        self.message = message if self.quotes_source else _without_echo(message)
        self.hint = (hint if self.quotes_source else _without_echo(hint)) or self.hint
        super().__init__(self.message)

    @property
    def may_be_running(self) -> bool:
        """ADT itself has not answered, so it may still be at work."""
        return self.leaves_doubt

    def __str__(self) -> str:
        return "\n".join(filter(None, [self.message, self.hint, *getattr(self, "__notes__", [])]))


class ConfigError(AdtError):
    """The configuration is missing or wrong."""


class InvalidInput(AdtError):
    """An argument cannot be used as it is."""


class LimitExceeded(InvalidInput):
    """An input or a reply is over one of the documented limits."""


class Refused(AdtError):
    """Our own policy, not SAP, forbids the operation. It was not sent."""


class Declined(Refused):
    """The person who reviewed the change accepted none of it."""

    quotes_source = True


class StorageError(AdtError):
    """A local file cannot be read or written."""


class NetworkError(AdtError):
    """No reply arrived. Unless this is `Unreachable`, SAP may have run the request."""

    leaves_doubt = is_passing = True


class Unreachable(NetworkError):
    """No connection came about, so nothing was sent."""

    leaves_doubt = False


class TimedOut(NetworkError):
    """SAP did not answer in time, and may still be working."""


class OutcomeUnknown(AdtError):
    """A change was sent, and neither its reply nor a later read tells whether it was made."""

    hint = "It was not sent again. Read the object to see its state before you repeat the change."
    leaves_doubt = True


class UnexpectedReply(AdtError):
    """SAP's reply is not of the shape that the request calls for."""

    is_passing = True


class Conflict(AdtError):
    """The object changed since the caller saw it, and the changes do not merge."""

    quotes_source = True
    expected_hash: str | None = None
    """The one to send the change again with, if the message shows what it would replace."""


class CheckFailed(AdtError):
    """SAP's syntax check found errors that the change would introduce."""

    quotes_source = True


class TransportError(AdtError):
    """The change needs a transport request, or another one than was named."""


@frozen
class MessageKey:
    """The T100 key of a message. Unlike the text, it does not depend on the logon language."""

    id: str
    number: str
    variables: tuple[str, ...] = field(default=(), eq=False)

    def __str__(self) -> str:
        return f"{self.id}/{self.number}"


class SapError(AdtError):
    """SAP refused a request. `text` is SAP's own wording."""

    def __init__(
        self,
        text: str,
        *,
        status: int = 0,
        type: str = "",
        key: MessageKey | None = None,
        properties: Mapping[str, str] | None = None,
        hint: str = "",
    ) -> None:
        origin = ", ".join(str(part) for part in (status and f"HTTP {status}", type, key) if part)
        super().__init__(f"{text} ({origin})" if origin else text, hint=hint)
        self.leaves_doubt = status >= 500 or status in {302, 303, 406}  # These can follow the work.
        is_outage = status in {408, 429} or (status >= 500 and status != 501)
        self.is_passing = is_outage or isinstance(self, LogonFailed)
        self.text = text
        self.status = status
        self.type = type
        self.key = key
        self.properties = dict(properties or {})

    @property
    def may_be_running(self) -> bool:
        # The ICM and gateways give up on a request without stopping it.
        is_from_adt = self.status == 500 and self.type and "timed out" not in self.text.lower()
        return self.leaves_doubt and not is_from_adt


class LogonFailed(SapError):
    """SAP did not accept the credentials, or answered with a logon page."""


class NotAuthorized(SapError):
    """The SAP user lacks an authorization."""

    hint = "Transaction SU53 shows the failed authorization check."


class NotFound(SapError):
    """There is no such object."""

    hint = "Check the type and the name, or search for it."


class NoSourceYet(SapError):
    """A new class cannot be read, not even its metadata, until its source is written once."""

    hint = "If the object is new, write its source first."


class Unsupported(SapError):
    """The system does not offer the endpoint."""

    hint = "This release lacks the endpoint, or its service is inactive in SICF."


class AlreadyExists(SapError):
    """The name is taken."""

    hint = "Update the existing object, or choose another name."


class ObjectLocked(SapError):
    """Another session is editing the object."""

    hint = "Wait until that editor is closed. A lock left by a dead session is removed in SM12."


class LockLost(SapError):
    """The ABAP session that held our lock is gone. The request did not run."""

    hint = (
        "The session that held the lock has ended; try once more. If every write fails like this:"
        " SAP_BASIS below 7.51 ignores stateful HTTP sessions, and needs the server-side"
        " enhancement abapfs_extensions."
    )


class TransportRefused(SapError, TransportError):
    """SAP itself refused the transport request that was named, or the lack of one."""


class MediaTypeRefused(SapError):
    """No media type that we tried suits this release."""


class ShortDump(SapError):
    """The request ended in an ABAP runtime error."""

    hint = "Transaction ST22 has the dump."
