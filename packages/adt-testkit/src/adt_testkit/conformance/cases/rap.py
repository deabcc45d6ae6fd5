"""A generated RAP service. It is not published, which would change the system's gateway."""

import secrets
from functools import partial

from adt_core import Decision, Proposal
from adt_core._util.tasks import uninterrupted
from adt_core.errors import Unsupported
from adt_testkit.conformance.catalog import case
from adt_testkit.conformance.trial import NotOnRelease, Trial, expect

_TABLE = """\
@EndUserText.label : '{label}'
@AbapCatalog.enhancement.category : #NOT_EXTENSIBLE
@AbapCatalog.tableCategory : #TRANSPARENT
@AbapCatalog.deliveryClass : #A
@AbapCatalog.dataMaintenance : #RESTRICTED
define table {name} {
  key client : abap.clnt not null;
  key own_uuid : abap.raw(16) not null;
  {field} : abap.raw(16);
}"""


async def _accept(proposal: Proposal) -> Decision:
    """The draft tables that go are the trial's own."""
    return Decision([item.number for item in proposal.items])


async def _undo(trial: Trial, change: str) -> None:
    result = await trial.sap.reviewed_by(_accept).changes.undo(change, transport=trial.transport)
    expect(result.ok, f"The undo failed: {result.problem}")


async def _table(trial: Trial, field: str) -> str:
    namespace = trial.package[: trial.package.rfind("/") + 1]
    name = f"{namespace or 'ZADT'}K{secrets.token_hex(5).upper()}"[:16]
    await trial.create("TABL", _TABLE.replace("{field}", field), name=name)
    return name


async def _generate(trial: Trial, root: str, child: str) -> dict[str, str]:
    """Give the name of an object of each type."""
    try:
        result = await trial.sap.rap.scaffold(
            root, [child], package=trial.package, transport=trial.transport, dry_run=False
        )
    except Unsupported as error:
        raise NotOnRelease(error.message) from None
    if (batch := result.batch) and batch.results:
        names = ", ".join(str(each.ref) for each in batch.results)
        trial.defer(names, partial(_undo, trial, str(batch.batch_id)))
    expect(result.ok, f"It failed: {(batch and batch.problem) or result.activation}")
    return {each.ref.type.name: each.ref.name for each in result.objects}


@case("A service generated from a parent and a child table can be activated", writes=True)
async def scaffold(trial: Trial) -> None:
    if "BDEF/BDO" in trial.system.missing_types:
        raise NotOnRelease("This release has no behavior definitions.")
    root, child = await _table(trial, "checksum"), await _table(trial, "parent_uuid")
    # Only its result tells what there is to remove.
    named = await uninterrupted(_generate(trial, root, child))
    report = await trial.sap.rap.missing_handlers(named["CLAS"])
    expect(report.required and not report.missing, f"The pool lacks {report.missing}.")
    expect(not await trial.sap.rap.is_published(named["SRVB"]), "A new binding is published.")
