"""One simulated system."""

from typing import Any, TypeVar, cast

from attrs import Factory, define

from adt_testkit.simulator.faults import Faults
from adt_testkit.simulator.object_types import ObjectType
from adt_testkit.simulator.releases import Release
from adt_testkit.simulator.state.repository import Repository
from adt_testkit.simulator.state.sessions import Logons
from adt_testkit.simulator.state.transports import Transports
from adt_testkit.simulator.wire.http import vendor

T = TypeVar("T")


@define
class System:
    """Everything that a route can see and change."""

    sid: str
    client: str
    release: Release
    part_latency_ms: float = 0
    repository: Repository = Factory(Repository)
    logons: Logons = Factory(Logons)
    transports: Transports = Factory(lambda self: Transports(self.sid), takes_self=True)
    faults: Faults = Factory(Faults)
    _states: dict[type[Any], object] = Factory(dict)

    def state(self, kind: type[T]) -> T:
        """Give this system's instance of a route module's state class, made on first use."""
        if kind not in self._states:
            self._states[kind] = kind()
        return cast("T", self._states[kind])

    def media_types(self, row: ObjectType) -> list[str]:
        """List the media types of an object type on this release, newest first."""
        return [vendor(name) for name in self.release.media_types.get(row.code, row.media_types)]
