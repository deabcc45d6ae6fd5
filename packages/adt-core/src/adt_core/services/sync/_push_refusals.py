"""Judging whether a sync may write an object, before anything is prepared for it."""

from attrs import evolve

from adt_core.abap.skeleton import is_skeleton
from adt_core.errors import InvalidInput
from adt_core.objects import types
from adt_core.objects.types import MAIN, Content
from adt_core.ops.documents.text_elements import CATEGORIES
from adt_core.services.sync import _abapgit, _conflicts, _status
from adt_core.services.sync._abapgit import DEFINITION
from adt_core.services.sync._comparison import FileComparison, SyncRun, package_problems
from adt_core.services.sync._model import FileStatus
from adt_core.services.sync._writing import PushJob

_WRITABLE = frozenset({"", _conflicts.MERGED})


def judge(run: SyncRun, job: PushJob) -> None:
    comparison = job.comparison
    comparison.record.checked = None
    job.messages += comparison.left_out
    try:
        if comparison.error:
            job.end("failed", comparison.error)
        elif problems := _refusals(run, job) or _disagreement(job) or _denied(run, comparison):
            job.end("refused", *problems)
    except InvalidInput as error:
        job.end("refused", str(error))


def _denied(run: SyncRun, comparison: FileComparison) -> list[str]:
    refusal = run.ctx.executor.policy.denied_calls("objects").get("set_text_elements")
    parts = (part for part in CATEGORIES if part in comparison.local)
    is_due = any(comparison.state(p) != "same" and not comparison.is_passed_over(p) for p in parts)
    return [str(refusal)] if refusal and is_due else []


def _disagreement(job: PushJob) -> list[str]:
    """Refuse a change to the XML that the source overrides, or that would cost SAP some of it."""
    comparison, item = job.comparison, job.comparison.item
    if MAIN in item.in_xml and comparison.info and comparison.state(MAIN) != "same":
        # A number range object is sent on top of SAP's source, so that loses nothing.
        is_table = item.ref.type.content is Content.DDL
        if is_table and (lost := _abapgit.not_in_xml(item.ref, MAIN, comparison.stored[MAIN])):
            way = "Move the file away and pull, and then change its source file."
            return [f"Writing {item.xml[0]} would drop {', '.join(lost)} on SAP. {way}"]
    local = comparison.local
    if not (DEFINITION in local and local.get(MAIN)):
        return []
    state = comparison.state(DEFINITION)
    if state == "sap_changed" or (state == "same" and comparison.info):
        return []
    if comparison.in_xml(DEFINITION, comparison.text_to_send(MAIN)) == local[DEFINITION]:
        return []
    both = f"{item.xml[0]} defines it otherwise than {item.files[MAIN]}"
    if state in {"local_changed", "both_changed"}:
        way = ", or remove that file" * _abapgit.can_stand_alone(item.ref)
        return [f"{both}, and a sync sends only the latter. Make the change there too{way}."]
    job.messages.append(f"{both}, which counts.")
    return []


def _refusals(run: SyncRun, job: PushJob) -> list[str]:
    comparison = job.comparison
    item, owned = comparison.item, comparison.record.created_by_this_manifest == run.contents.owner
    if problems := _status.absent_files(comparison) + package_problems(run, comparison):
        return problems
    if not comparison.info:
        return _why_not_create(comparison, owned=owned)
    if item.action == "create" and not owned:
        return ['It exists, and this case did not create it: change its "action" to "edit".']
    for file in comparison.files:
        if comparison.is_passed_over(file.part):
            job.messages += _unsure(file)
        elif file.state == "sap_changed":
            job.files[file.part] = evolve(file, note=_conflicts.OUTDATED)
        elif file.state == "differs" and _is_generated_for_us(run, comparison):
            continue
        elif file.state == "differs" and _status.can_take_baseline(comparison, file.part):
            job.files[file.part] = evolve(file, note="It has no baseline yet: run status first")
        elif (shown := _conflicts.explain(run.state, comparison, file)).note not in _WRITABLE:
            job.files[file.part] = shown
    return [f"{file.path} is {file.state}. {file.note}." for file in job.files.values()]


def _unsure(file: FileStatus) -> list[str]:
    if file.state != "differs" or file.part == DEFINITION:
        return []
    return [f"{file.path} differs in the {file.part}, and is not sent. {_conflicts.NO_BASELINE}."]


def _why_not_create(comparison: FileComparison, *, owned: bool) -> list[str]:
    item = comparison.item
    if item.action == "edit":
        return ['It is not on SAP, and "action": "edit" never creates.']
    if item.files and not comparison.local.get(MAIN):
        return ["It is not on SAP, and its main source is missing or empty."]
    if item.action == "either" and comparison.baseline(MAIN).sap and not owned:
        return ["It was deleted on SAP. Pull to follow that, or accept_sap to create it again."]
    return []


def _is_generated_for_us(run: SyncRun, comparison: FileComparison) -> bool:
    group = run.state.objects.get(f"FUGR:{comparison.item.ref.group}")
    is_ours = bool(group and group.created_by_this_manifest == run.contents.owner)
    return (
        is_ours
        and comparison.item.ref.type is types.GROUP_INCLUDE
        and is_skeleton(comparison.sap[MAIN])
    )
