"""The logon, what a system says about itself, and contexts."""

from adt_core._session.logon import PING
from adt_core.ops import system
from adt_core.wire import faults
from adt_testkit.conformance.catalog import case
from adt_testkit.conformance.trial import (
    Skipped,
    Trial,
    expect,
    require_contexts,
)


@case("Discovery lists the collections of classes and interfaces")
async def discovery(trial: Trial) -> None:
    document = await trial.executor.discovery()
    for collection in ("oo/classes", "oo/interfaces"):
        expect(document.offers(collection), f"{collection} is not listed.")


@case("The installed components name the release", optional=True)
async def components(trial: Trial) -> None:
    names = {each.name for each in await trial.sap.run(system.components())}
    expect("SAP_BASIS" in names, f"SAP_BASIS is not among {sorted(names)}.")


@case("SAP confirms the client that was asked for", optional=True)
async def identity(trial: Trial) -> None:
    found, wanted = await trial.sap.run(system.identity()), trial.sap.config.client
    expect(found.client == wanted, f"The session is in client {found.client}, not {wanted}.")


@case("A stateful request opens a context")
async def context(trial: Trial) -> None:
    await require_contexts(trial)


@case("A session's cookies stand in for the password until its logoff")
async def logoff(trial: Trial) -> None:
    if trial.sap.config.logon_method != "password":
        raise Skipped("It needs a logon by password.")
    channel = trial.executor._channel  # noqa: SLF001 - This case tests the logon below the gate.
    async with channel.session.separate_logon() as session:
        logon, send = await session.logons.get(), session.authenticator.connection.send_within_cap
        logon.cookies.pop("MYSAPSSO2", None)  # A ticket would open another session.
        request = logon.with_credentials(PING, cookies_only=True)
        if faults.turned_away(await send(request)):
            raise Skipped("Cookies alone are turned away, so the SDK always sends the password.")
    expect(faults.turned_away(await send(request)), "The session outlived its logoff.")
