"""Listing packages, and searching their source."""

from adt_core import ObjectRef, errors
from adt_core._repository.packages import members
from adt_core.ops import tree
from adt_core.ops.text_search import is_unavailable, text_search
from adt_testkit.conformance.catalog import case
from adt_testkit.conformance.trial import NotOnRelease, Trial, expect, refused, unique_name


async def _class_and_package(trial: Trial) -> tuple[ObjectRef, str]:
    ref = await trial.existing_class()
    return ref, (await trial.sap.objects.info(ref.type, ref.name)).package


@case("A package lists its class, with no other object's description")
async def contents(trial: Trial) -> None:
    ref, package = await _class_and_package(trial)
    listed = await trial.sap.packages.contents(package, fresh=True)
    hits = [hit for hit in listed.objects if hit.ref == ref]
    expect(len(hits) == 1, f"{package} lists {ref} {len(hits)} times.")
    own = (await trial.sap.objects.info(ref.type, ref.name)).description
    expect(hits[0].description in {own, ""}, f"{ref} is listed as {hits[0].description!r}.")


@case("A missing package is an error")
async def missing(trial: Trial) -> None:
    with refused(errors.NotFound, "It was listed."):
        await trial.sap.packages.contents(unique_name())


@case("A function group lists its module in one request")
async def group(trial: Trial) -> None:
    module = await trial.existing("FUNC", "RFC_SYSTEM_INFO")
    owner = ObjectRef("FUGR", module.group or "")
    nodes = await trial.sap.run(tree.node_structure(owner))
    expect(module in members(owner, nodes.rows), f"{owner} does not list {module}.")


@case("A scan finds the line that a read shows")
async def scan(trial: Trial) -> None:
    ref, package = await _class_and_package(trial)
    lines = (await trial.text(ref, "active")).upper().split("\n")
    expected = [number for number, line in enumerate(lines, 1) if "ENDCLASS" in line]
    found = await trial.sap.search.scan(
        "endclass", package, object_filter=ref.name, include_subpackages=False
    )
    expect(not found.unreadable, f"It could not read {found.unreadable}.")
    numbers = [hit.line for hit in found.hits if hit.part == "main"]
    expect(numbers == expected, f"It found the lines {numbers} in place of {expected}.")


@case("SAP's text search names objects and lines", optional=True)
async def sap_text_search(trial: Trial) -> None:
    _, package = await _class_and_package(trial)
    try:
        page = await trial.sap.run(text_search("ENDMETHOD", 5, "CLAS", package))
    except errors.SapError as error:
        if is_unavailable(error):
            raise NotOnRelease(f"It is absent or switched off: {error.message}") from None
        raise
    expect(page.hits, f"It finds no ENDMETHOD in {package}.")
    expect(all(hit.line for hit in page.hits), f"Some hits have no line: {page.hits}")


@case("The kinds of API release are listed", optional=True)
async def release_states(trial: Trial) -> None:
    states = await trial.sap.search.release_states()
    expect(all(state.name for state in states), f"Some have no name: {states}")
