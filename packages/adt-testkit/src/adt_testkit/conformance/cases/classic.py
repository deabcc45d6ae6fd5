"""Selection texts, attributes, lock objects, appends, transformations and enhancements."""

from adt_core import ObjectRef
from adt_core._write import table_settings
from adt_core.ops.table_settings import read_settings
from adt_testkit.conformance.catalog import case
from adt_testkit.conformance.trial import NotOnRelease, Trial, expect, unique_name

_REPORT = "REPORT {name}.\nPARAMETERS: p_own TYPE i, p_client TYPE mandt.\nFORM run.\nENDFORM."
_TABLE = """@EndUserText.label : '{label}'
@AbapCatalog.enhancement.category : #EXTENSIBLE_ANY
@AbapCatalog.tableCategory : #TRANSPARENT
@AbapCatalog.deliveryClass : #A
@AbapCatalog.dataMaintenance : #RESTRICTED
define table {name} {
  key client : abap.clnt not null;
  key id     : abap.int4 not null;
}"""
_APPEND = """@EndUserText.label : '{label}'
@AbapCatalog.enhancement.category : #NOT_EXTENSIBLE
extend type {base} with {name} {
  zz_note : abap.char(10);
}"""
_TRANSFORMATION = """<?sap.transform simple?>
<tt:transform xmlns:tt="http://www.sap.com/transformation-templates">
  <tt:template><a/></tt:template>
</tt:transform>"""


async def _report(trial: Trial) -> ObjectRef:
    if trial.system.is_cloud:
        raise NotOnRelease("ABAP Cloud has no programs.")
    return await trial.create("PROG", _REPORT)


@case("Selection texts and headings are stored and activated", writes=True, optional=True)
async def screen_texts(trial: Trial) -> None:
    ref = await _report(trial)
    result = await trial.sap.objects.set_text_elements(
        ref,
        selections="P_OWN=Größe\nP_CLIENT=@DDICReference",
        headings="listHeader=Orders",
        activate=True,
        transport=trial.transport,
    )
    found = await trial.sap.documents.text_elements(ref)
    texts = {
        x.key: x.from_dictionary or x.text for x in found.selections + found.headings if x.text
    }
    expected = {"P_OWN": "Größe", "P_CLIENT": True, "listHeader": "Orders"}
    expect(result.ok and texts == expected, result.problem or f"They came back as {texts}.")


@case("A program's description and fixed-point flag can be changed", writes=True, optional=True)
async def program_properties(trial: Trial) -> None:
    ref, objects = await _report(trial), trial.sap.objects
    old = (await objects.info(ref)).description
    # The description goes back, as the clean-up knows its objects by it.
    for fields in ({"description": "New"}, {"description": old}, {"fixPointArithmetic": False}):
        result = await objects.update(ref, fields=fields, activate=True, transport=trial.transport)
        expect(result.ok, result.problem or f"The activation failed after {fields}.")


@case("A module is created as an update module, and made remote", writes=True, optional=True)
async def processing_type(trial: Trial) -> None:
    group = await trial.create("FUGR", "")
    ref = await trial.create("FUNC", "", group=group.name, fields={"processingType": "update"})
    await trial.sap.objects.update(
        ref, fields={"processingType": "rfc"}, activate=True, transport=trial.transport
    )
    info = await trial.sap.objects.info(ref)
    found = info.processing_type, info.update_task_kind, info.is_active
    expect(found == ("rfc", "", True), f"Its type, task kind and state are {found}.")


@case("A new table has technical settings of its own, and takes others", writes=True, optional=True)
async def technical_settings(trial: Trial) -> None:
    table = await trial.create("TABL", _TABLE)
    ctx, given = trial.sap._ctx, {"TABKAT": "2", "PROTOKOLL": "X"}  # noqa: SLF001
    before = (await ctx.executor.run(read_settings(table))).values
    expect(before["BUFALLOW"] == "N" and before["TABKAT"].isdecimal(), f"It has {before}.")
    await table_settings.give(ctx, table, given, trial.transport)
    await trial.sap.objects.activate(table)
    after = (await ctx.executor.run(read_settings(table))).values
    expect(after == {**before, **given}, f"After the change, it has {after}.")


@case("A lock object gets its table's key as parameters", writes=True, optional=True)
async def lock_object(trial: Trial) -> None:
    table = await trial.create("TABL", _TABLE)
    namespace, slash, bare = unique_name(trial.package).rpartition("/")
    name = f"{namespace}{slash}E{bare}"[:16]
    await trial.create("ENQU", "", name=name, fields={"primaryTable": table.name})
    found = await trial.sap.documents.lock_object(name)
    wanted = [each.field_name for each in found.lock_parameters if each.parameter_wanted]
    expect(wanted == ["CLIENT", "ID"] and found.lock_modules, f"It takes {wanted}.")


@case("An append structure extends a table", writes=True, optional=True)
async def append(trial: Trial) -> None:
    table = await trial.create("TABL", _TABLE)
    ref = await trial.create("TABL/DS", _APPEND.replace("{base}", table.name.lower()))
    expect("extend type" in await trial.text(ref, "active"), f"{ref} is a plain structure.")


@case("A simple transformation is created as one", writes=True, optional=True)
async def transformation(trial: Trial) -> None:
    info = await trial.sap.objects.info(await trial.create("XSLT", _TRANSFORMATION))
    kind = info.transformation_type
    expect(kind == "SimpleTransformation", f"SAP has made it a {kind}.")


@case("A source code plug-in is created at an option of a program", writes=True, optional=True)
async def plug_in(trial: Trial) -> None:
    options = await trial.sap.documents.enhancement_options(await _report(trial))
    expect(options, "The program offers no enhancement option.")
    fields = {"enhancementOption": options[0].full_name}
    ref = await trial.create("ENHO/XHH", "WRITE 'plugged in'.", fields=fields)
    expect("plugged in" in await trial.text(ref, "active"), f"{ref} lacks its source.")
