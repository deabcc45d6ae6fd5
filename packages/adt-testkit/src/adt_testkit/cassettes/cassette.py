"""The cassette as tests see it."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Literal, Self, get_args

from attrs import frozen

from adt_core import Request, Response, SystemConfig, Transport
from adt_core._session.redirects import Redirects
from adt_core.errors import ConfigError
from adt_testkit.cassettes import tape
from adt_testkit.cassettes.errors import CassetteError, CassetteMiss
from adt_testkit.cassettes.player import Player
from adt_testkit.cassettes.recorder import Recorder, stand_in

Mode = Literal["once", "none", "all"]

SHIPPED = Path(__file__).with_name("shipped")


class Cassette:
    """A file of ADT traffic. `none` replays it, `all` records it, `once` records it if missing.

    Inside `with`, it is saved at the end only, and not after an exception; and a miss that the
    code under test swallowed is raised there.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        mode: Mode = "once",
        *,
        secrets: Iterable[str] = (),
        keep: Iterable[str] = (),
        ignore_query: Iterable[str] = (),
        origin: str = "",
    ) -> None:
        if mode not in get_args(Mode):
            raise CassetteError(f"The mode of a cassette is once, none or all, not {mode!r}.")
        self.path = Path(path).absolute()
        self.origin = origin
        self.saved = False
        self._held = False
        self._recorder = Recorder(_listed(secrets), _listed(keep))
        self._player: Player | None = None
        if mode == "none" or (mode == "once" and self.path.exists()):
            loaded = tape.load(self.path)
            try:
                self._stand_in = stand_in(loaded.settings)
            except (ValueError, TypeError, AttributeError, ConfigError) as error:
                raise tape.damaged(self.path, error) from None
            self.origin = loaded.origin
            ignored = {name.lower() for name in _listed(ignore_query)}
            self._player = Player(loaded, f"The cassette {self.path}", ignored)

    @classmethod
    def shipped(cls, name: str) -> Self:
        """One of the cassettes that come with this package, ready to replay."""
        names = sorted(path.stem for path in SHIPPED.glob("*.json"))
        if name not in names:
            raise CassetteError(f"No cassette {name!r} is shipped, only {', '.join(names)}.")
        return cls(SHIPPED / f"{name}.json", "none")

    @property
    def recording(self) -> bool:
        return self._player is None

    @property
    def system(self) -> SystemConfig:
        """For replay: a system without address or credentials, with the recorded permissions."""
        if self.recording:
            raise CassetteError(f"The cassette {self.path} is to be recorded: name a system.")
        return self._stand_in

    @property
    def misses(self) -> list[CassetteMiss]:
        """The requests that found no answer so far."""
        return list(self._player.misses) if self._player else []

    @property
    def unplayed(self) -> list[Request]:
        """The recorded requests that nobody has sent yet, without those of the logon."""
        return self._player.unplayed if self._player else []

    def transport(self, system: SystemConfig | None = None) -> Transport:
        """What `adt_core.connect` takes. Only a recording needs `system`, and saves on close."""
        return self._transport(system, follows=True)

    def _transport(self, system: SystemConfig | None, *, follows: bool) -> Transport:
        if self._player:
            return _Replaying(self._player)
        from adt_core._session.network import HttpTransport

        system = system or self.system
        self._recorder.admit(system)
        direct = HttpTransport(system)
        network = Redirects(system.url, direct) if follows else direct
        return _Recording(self._recorder, network, self._closed)

    @asynccontextmanager
    async def serve(
        self, system: SystemConfig | None = None, *, port: int = 0, lend_certificate: bool = False
    ) -> AsyncIterator[str]:
        """Record or replay for any client, on a loopback port. Gives the base URL."""
        from adt_testkit.cassettes.server import serving

        system = (system if self.recording else None) or self.system
        if system.client_cert and not lend_certificate:
            raise CassetteError(
                f"{system.name} logs on by certificate, which no client can show through a proxy.",
                hint="With --lend-certificate (lend_certificate=True) the proxy shows it. Every"
                " program on this machine can then act as you there, until the recording ends.",
            )
        transport = self._transport(system, follows=False)
        try:
            async with serving(transport, system.url, port) as url:
                yield url
        finally:
            await transport.close()

    def save(self) -> None:
        """Scrub and store what was recorded so far, unless the system has answered nothing."""
        if recorded := self._recorder.tape(self.origin):
            tape.save(recorded, self.path)
            self.saved = True

    def __enter__(self) -> Self:
        self._held = True
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is None:
            if self.misses:
                raise self.misses[0]
            self.save()

    def _closed(self) -> None:
        if not self._held:
            self.save()


def _listed(values: Iterable[str]) -> list[str]:
    return [values] if isinstance(values, str) else list(values)


@frozen
class _Replaying:
    _player: Player
    is_replay = True

    async def send(self, request: Request) -> Response:
        await asyncio.sleep(0)  # As on a network, other tasks get their turn.
        return self._player.answer(request)

    async def close(self) -> None:
        """Nothing is open."""


@frozen
class _Recording:
    _recorder: Recorder
    _network: Transport
    _closed: Callable[[], None]

    async def send(self, request: Request) -> Response:
        return await self._recorder.send(self._network, request)

    async def close(self) -> None:
        await self._network.close()
        self._closed()
