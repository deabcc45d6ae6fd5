"""Finding out which optional services a system has."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, Literal

from attrs import define, frozen

from adt_core._context.base import ServiceContext
from adt_core._repository.system import release_of
from adt_core._util.tasks import gather
from adt_core.errors import (
    AdtError,
    LogonFailed,
    NotAuthorized,
    NotFound,
    SapError,
    Unsupported,
)
from adt_core.objects.refs import ADT
from adt_core.ops import features as ops
from adt_core.ops import system
from adt_core.ops.search import quick_search
from adt_core.ops.system import Component, Discovery, Platform
from adt_core.wire.faults import BUSY_STATUSES
from adt_core.wire.operation import Operation


@frozen
class Feature:
    """An optional service. `available` is None if SAP does not tell; `message` is the reason."""

    available: bool | None
    message: str
    mode: Literal["auto", "on", "off"] = "auto"
    """Other than `auto` where the configuration decides, and SAP was not asked."""


@frozen(kw_only=True)
class Features:
    """What a probe found."""

    features: Mapping[str, Feature]
    """By name. `search` stands for this user's authorization to develop."""
    release: str | None
    is_cloud: bool
    probed_at: str
    """In ISO 8601, UTC."""


@define
class LastProbe:
    """What `features` answers from."""

    found: Features | None = None


async def probe(ctx: ServiceContext) -> Features:
    discovery = await ctx.executor.run(system.discovery())
    components, platform = system.components(), system.platform()
    search = quick_search("CL_ABAP_TYPEDESCR", 1)
    results = await ctx.executor.batch([components, platform, search])
    installed, machine, hits = results.get(components), results.get(platform), results.get(search)
    said = "By the configuration."
    given = {
        **dict.fromkeys(ctx.config.features_on, Feature(available=True, message=said, mode="on")),
        **dict.fromkeys(
            ctx.config.features_off, Feature(available=False, message=said, mode="off")
        ),
    }

    async def detect(name: str, endpoint: ops.Endpoint) -> Feature:
        if name in given:
            return given[name]
        if (endpoint.listed or endpoint.path) in discovery.collections:
            return Feature(available=True, message="Listed in discovery.")
        return await _ask(ctx, ops.probe(endpoint))

    detected = await gather(map(detect, ops.ENDPOINTS, ops.ENDPOINTS.values()))
    database = machine.database if isinstance(machine, Platform) else ""
    release = release_of(ctx.config, installed)
    found = Features(
        features={
            "hana": given.get("hana")
            or _hana(database, list(release.components.values()), discovery),
            **dict(zip(ops.ENDPOINTS, detected, strict=True)),
            "search": (
                Feature(available=False, message=hits.message)
                if isinstance(hits, AdtError)
                else Feature(available=True, message="This user may search the repository.")
            ),
        },
        release=release.name,
        is_cloud=release.is_cloud,
        probed_at=datetime.now(UTC).isoformat(timespec="seconds"),
    )
    ctx.memory.state(LastProbe).found = found
    return found


async def _ask(ctx: ServiceContext, op: Operation[Any]) -> Feature:
    try:
        await ctx.executor.run(op)
    except (NotFound, Unsupported):
        return Feature(available=False, message="Not installed, or inactive in SICF.")
    except NotAuthorized as error:
        return Feature(
            available=False, message=f"Forbidden to this user (see SU53): {error.message}"
        )
    except AdtError as error:
        # A collection that exists refuses a request without a name, with 400 or 500.
        answered = isinstance(error, SapError) and error.status not in BUSY_STATUSES
        if not answered or isinstance(error, LogonFailed):
            return Feature(available=None, message=f"Unknown: {error.message}")
    return Feature(available=True, message="Its endpoint answers.")


def _hana(database: str, installed: Sequence[Component], discovery: Discovery) -> Feature:
    if database:
        return Feature(available=database == "HDB", message=f"The database is {database}.")
    for component in installed:
        if component.name.startswith("S4"):
            return Feature(available=True, message=f"Inferred from the component {component.name}.")
    if any(path.startswith(f"{ADT}/nhi/") for path in discovery.collections):
        return Feature(available=True, message="Inferred from the HANA integration in discovery.")
    return Feature(
        available=None, message="Unknown: SAP does not name its database. See System > Status."
    )
