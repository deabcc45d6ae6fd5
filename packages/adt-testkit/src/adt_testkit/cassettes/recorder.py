"""Collecting traffic in memory, and making a tape of it that is safe to store."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any

import attrs

from adt_core import Policy, Request, Response, SystemConfig, Transport
from adt_core.errors import NetworkError, UnexpectedReply
from adt_core.ops.system import identity
from adt_core.wire import envelope, faults
from adt_testkit.cassettes import envelopes, private
from adt_testkit.cassettes.errors import CassetteError
from adt_testkit.cassettes.player import LOGOFF
from adt_testkit.cassettes.scrubbing import OWN_HOST, OWN_USER, Scrubber
from adt_testkit.cassettes.tape import FAILURES, Exchange, Tape

_SETTINGS = ("client", "language", "check_before_write")


class Recorder:
    """The traffic to one system, as it really was."""

    def __init__(self, secrets: Collection[str], keep: Collection[str]) -> None:
        self._secrets, self._keep = secrets, keep
        self._system: SystemConfig | None = None
        self._sent = 0
        self._done: dict[int, Exchange] = {}

    def admit(self, system: SystemConfig) -> None:
        if system.btp_destination:
            raise CassetteError(
                f"{system.name} is reached through a destination, which cannot be recorded.",
                hint="Record with the system's own URL, from the company's network.",
            )
        first = self._system = self._system or system
        if (first.url, first.client) != (system.url, system.client):
            raise CassetteError(
                "A cassette records one client of one system.", hint="Give each its own cassette."
            )

    async def send(self, network: Transport, request: Request) -> Response:
        place = self._sent = self._sent + 1
        try:
            response = await network.send(request)
        except NetworkError as error:
            failure = next(name for name, kind in FAILURES.items() if isinstance(error, kind))
            self._done[place] = Exchange(request, failure)
            raise
        self._done[place] = Exchange(request, response)
        return response

    def tape(self, origin: str) -> Tape | None:
        """None if the system never answered, so that an outage does not replace a cassette."""
        trips = [self._done[place] for place in sorted(self._done)]
        if self._system is None or all(isinstance(trip.outcome, str) for trip in trips):
            return None
        scrubber = Scrubber(secrets=self._secrets, keep=self._keep)
        headers = (trip.request.headers.get("authorization", "") for trip in trips)
        logons = filter(None, map(private.basic_credentials, headers))
        user = next((name for name, _ in logons if name), _told_user(trips) or self._system.user)
        scrubber.learn_system(user, self._system.url)
        kept = trips if self._system.logon_method == "password" else _without_renewals(trips)
        exchanges = [exchange for trip in kept for exchange in _unpacked(trip)]
        for exchange in [*exchanges, *map(_without_bodies, trips)]:
            scrubber.learn(exchange)
        stored = tuple(scrubber.exchange(e) for e in exchanges if e.request.path != LOGOFF)
        return Tape(stored, origin, _settings(self._system, scrubber))


def _told_user(trips: list[Exchange]) -> str:
    """Without a password, only SAP's answer names the user."""
    asked = identity()
    for trip in trips:
        if trip.request.path == asked.request.path and isinstance(trip.outcome, Response):
            with suppress(UnexpectedReply):
                return asked.decode(trip.outcome).user
    return ""


def _without_renewals(trips: list[Exchange]) -> list[Exchange]:
    """Drop the refusals that a new token or cookie cured: a replay has nothing to renew."""
    kept, answered = [], set()
    for trip in reversed(trips):
        key = trip.request.method, trip.request.target
        if isinstance(trip.outcome, Response) and faults.wants_logon(trip.outcome):
            if key in answered:
                continue
        else:
            answered.add(key)
        kept.append(trip)
    return kept[::-1]


def stand_in(settings: Mapping[str, Any]) -> SystemConfig:
    """A system that exists nowhere, on which the SDK acts as it did on the recorded one."""
    values = dict(settings)
    policy = values.pop("policy", {})
    usual = SystemConfig(url=f"https://{OWN_HOST}", user=OWN_USER, password=OWN_USER)
    for name, value in values.items():
        if name not in _SETTINGS or type(value) is not type(getattr(usual, name)):
            raise ValueError(f"the setting {name} cannot be {value!r}.")
    return attrs.evolve(usual, name="REPLAY", policy=Policy(**policy), **values)


def _settings(system: SystemConfig, scrubber: Scrubber) -> dict[str, Any]:
    usual, policy = attrs.asdict(Policy()), {}
    for name, value in attrs.asdict(system.policy).items():
        if value == usual[name]:
            continue
        policy[name] = value
        if name.startswith("allowed_"):  # A package can be named after its owner.
            policy[name] = [mask if scrubber.text(mask) == mask else "*" for mask in value]
    return {name: getattr(system, name) for name in _SETTINGS} | {"policy": policy}


def _unpacked(trip: Exchange) -> Iterator[Exchange]:
    parts = envelopes.parts_of(trip.request)
    if parts and isinstance(trip.outcome, Response):
        with suppress(UnexpectedReply):
            return map(Exchange, parts, envelope.unpack(trip.outcome, len(parts)))
    return iter([Exchange(envelopes.outline(trip.request, parts), trip.outcome) if parts else trip])


def _without_bodies(trip: Exchange) -> Exchange:
    """The credentials around an envelope's parts."""
    reply = trip.outcome if isinstance(trip.outcome, str) else attrs.evolve(trip.outcome, body=b"")
    return Exchange(attrs.evolve(trip.request, body=b""), reply)
