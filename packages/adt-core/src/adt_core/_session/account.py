"""What the clients that log on as one user have in common."""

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
    """A proof, and what has become of it."""

    proof: Proof
    is_new: bool = True
    """It comes straight from its source and SAP has not accepted it, so another is no better."""
    is_rejected: bool = False
    user: str | None = None
    """As SAP names them. It is empty if SAP does not tell, and None until SAP was asked."""
    stamp: Hashable = None
    """The state of the files that it was read from."""
    obtained_at: float = field(factory=time.time)
    no_renewal_before: float = 0
    """No early renewal is tried before, by the monotonic clock."""
    cookies: dict[str, str] = Factory(lambda self: dict(self.proof.cookies), takes_self=True)
    """As SAP has updated them. All logons in a borrowed session use this one jar."""


@frozen
class RenewalFailure:
    """A renewal that came to nothing. Those who waited for it get its error, not their own try."""

    error: AdtError
    was_interactive: bool
    at: float = field(factory=time.monotonic)


@define
class SystemTraits:
    """What a system, and the gateways before it, have turned out to need."""

    lists_batch: bool | None = None
    """Its core discovery lists the batch envelope. It is unknown until the first logon."""
    batch_problem: str = ""
    """Why envelopes were given up."""
    needs_password: bool = False
    """A session cookie alone is turned away."""
    injects_context: bool = False
    """A proxy keeps the cookie of a stateful context, and adds it to requests that have none."""


@frozen
class _Same:
    """Compares by identity. It keeps the object alive, since another could get its address."""

    _object: object = field(eq=id)


@define(eq=False, repr=False)
class Account:
    """What all clients that log on as one user must know of each other."""

    rejections: Rejections = field(factory=Rejections)
    logging_on: asyncio.Lock = field(factory=asyncio.Lock)
    renewing: asyncio.Lock = field(factory=asyncio.Lock)
    traits: SystemTraits = field(factory=SystemTraits)
    credential: CredentialState | None = None
    failure: RenewalFailure | None = None
    user_behind_alias: str | None = None
    """The SAP user behind a logon name that cannot be one. It is empty if SAP does not tell."""
    problem: str | None = None
    """Why the latest logon failed."""
    unsaved: str | None = None
    """Obtained secrets that could not be stored."""

    @staticmethod
    def key(config: SystemConfig) -> Hashable:
        """Clients with the same key share an account."""
        sources = (getattr(config, key) for key in (*SECRET_KEYS, *FILE_KEYS))
        return config.identity, config.logon_method, _Same(config.credentials), *sources
