"""Reading source, and revalidating it."""

from adt_core import Effect, Operation, errors
from adt_core.ops.source import read_text
from adt_core.wire import xml
from adt_core.wire.http import get
from adt_testkit.conformance.catalog import case
from adt_testkit.conformance.trial import (
    Trial,
    expect,
    refused,
    unique_name,
)


@case("A class is read with its metadata and its local types")
async def a_class(trial: Trial) -> None:
    ref, objects = await trial.existing_class(), trial.sap.objects
    source, info = await objects.read("CLAS", ref.name), await objects.info("CLAS", ref.name)
    expect("ENDCLASS" in source.text.upper(), f"The source of {ref} is not a class.")
    expect(info.package, f"The metadata of {ref} names no package.")
    expect("definitions" in {x.name for x in info.parts}, "The metadata lists no local types.")
    await objects.read("CLAS", ref.name, include="definitions")


@case("An interface is read")
async def an_interface(trial: Trial) -> None:
    ref = await trial.existing("INTF", "IF_SERIALIZABLE_OBJECT", "IF_*")
    text = (await trial.sap.objects.read("INTF", ref.name)).text
    expect("ENDINTERFACE" in text.upper(), f"The source of {ref} is not an interface.")


@case("A function module is read by its name alone")
async def a_function_module(trial: Trial) -> None:
    ref = await trial.existing("FUNC", "RFC_PING", "RFC_*")
    source = await trial.sap.objects.read("FUNC", ref.name)
    expect(source.ref == ref, f"It was placed in group {source.ref.group}, not {ref.group}.")
    expect("ENDFUNCTION" in source.text.upper(), f"The source of {ref} is not a function module.")


@case("A missing object is refused as not found")
async def missing(trial: Trial) -> None:
    with refused(errors.NotFound, "A class that does not exist was read."):
        await trial.sap.objects.read("CLAS", unique_name())


@case("An unchanged source answers its ETag with 304")
async def etag(trial: Trial) -> None:
    ref = await trial.existing_class()
    first = await trial.sap.run(read_text(ref, "main", "active"))
    expect(first.etag, "The source came without an ETag.")
    again = await trial.sap.run(read_text(ref, "main", "active", first))
    expect(again is first, "The source was sent again.")


@case("A change outdates the ETag", writes=True)
async def etag_after_change(trial: Trial) -> None:
    ref = await trial.create()
    for old, new in (("`first`", "`draft`"), ("`draft`", "`again`")):
        known = await trial.sap.run(read_text(ref, "main", "inactive"))
        await trial.edit_elsewhere(ref, old, new)
        now = await trial.sap.run(read_text(ref, "main", "inactive", known))
        expect(new in now.text, f"SAP confirmed the outdated text after {old} became {new}.")


@case("The inactive version is the draft, and without one the active source", writes=True)
async def drafts(trial: Trial) -> None:
    ref = await trial.create()
    active = await trial.text(ref, "active")
    expect(await trial.text(ref, "inactive") == active, "The versions differ without a draft.")
    await trial.edit_elsewhere(ref, "`first`", "`draft`")
    expect("`draft`" in await trial.text(ref, "inactive"), "The inactive version is not the draft.")
    expect(await trial.text(ref, "active") == active, "Saving a draft changed the active version.")
    info = await trial.sap.objects.info("CLAS", ref.name)
    expect(not info.is_active, "The metadata does not show the draft.")


@case("A description has at most 74 characters for a module, and 40 for a group", optional=True)
async def description_limits(trial: Trial) -> None:
    for kind, limit in (("FUNC", "74"), ("FUGR", "40")):
        ref = await trial.existing(kind)
        op = Operation(get(ref.uri), lambda reply: xml.parse(reply.body), Effect.READ)
        stated = (await trial.sap.run(op))["adtcore:descriptionTextLimit"]
        expect(stated == limit, f"The metadata of {ref} states {stated or 'no limit'}.")
