"""The state that all clients share which log on as one user."""

import asyncio
import time
from collections.abc import Hashable

from attrs import Factory, define, field, frozen

from adt_core._session.password_guard import Rejections
from adt_core.config import Proof, SystemConfig
from adt_core.config.model import FILE_KEYS, SECRET_KEYS
from adt_core.errors import AdtError


@define(eq=False, repr=False)
class CredentialState:
    """A proof of identity, and what is known about its validity."""

    proof: Proof
    is_new: bool = True
    """Fresh from its source and not yet accepted by SAP. If it is rejected, renewing is futile."""
    is_rejected: bool = False
    user: str | None = None
    """The SAP user that it belongs to: empty if SAP does not tell, None until SAP was asked."""
    stamp: Hashable = None
    """The state of the files that it was read from."""
    obtained_at: float = field(factory=time.time)
    no_renewal_before: float = 0
    """The earliest time for another try at an early renewal, by the monotonic clock."""
    cookies: dict[str, str] = Factory(lambda self: dict(self.proof.cookies), takes_self=True)
    """The proof's cookies with SAP's updates. All logons in a borrowed session share this dict."""


@frozen
class RenewalFailure:
    """A failed renewal. Callers that waited for it get its error, and do not try again."""

    error: AdtError
    was_interactive: bool
    at: float = field(factory=time.monotonic)


@define
class SystemTraits:
    """What was learnt about a system and the gateways in front of it."""

    lists_batch: bool | None = None
    """Whether the core discovery lists the batch endpoint. None until the first logon."""
    batch_problem: str = ""
    """Why envelopes were given up."""
    needs_password: bool = False
    """A gateway refuses requests that have only a session cookie."""
    injects_context: bool = False
    """A proxy keeps the cookie of a stateful context, and adds it to requests that have none."""


@frozen
class _Same:
    """A wrapper that compares by identity. It keeps the object alive, so its id stays unique."""

    _object: object = field(eq=id)


@define(eq=False, repr=False)
class Account:
    """The credentials, locks and failures that all clients of one user on one system share."""

    rejections: Rejections = field(factory=Rejections)
    logging_on: asyncio.Lock = field(factory=asyncio.Lock)
    renewing: asyncio.Lock = field(factory=asyncio.Lock)
    traits: SystemTraits = field(factory=SystemTraits)
    credential: CredentialState | None = None
    failure: RenewalFailure | None = None
    user_behind_alias: str | None = None
    """The SAP user, if the logon name is an alias or mail address. Empty if SAP does not tell."""
    problem: str | None = None
    """Why the latest logon failed."""
    unsaved: str | None = None
    """Obtained secrets that could not be stored."""

    @staticmethod
    def key(config: SystemConfig) -> Hashable:
        """A value that is equal for the configurations whose clients share an account."""
        sources = (
            getattr(config, key)
            for key in (*SECRET_KEYS, *FILE_KEYS, "kerberos_spn", "btp_destination", "pp_enabled")
        )
        return config.identity, config.logon_method, _Same(config.credentials), *sources
