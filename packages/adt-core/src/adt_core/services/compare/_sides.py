"""Reading all parts of many objects on one side, and judging two sides."""

from collections.abc import Sequence
from typing import Any

from attrs import define, field

from adt_core._context.base import ServiceContext
from adt_core._repository import packages
from adt_core._repository.sources import Key, fetch
from adt_core.abap.merge import diff_stat, unified_diff
from adt_core.abap.text import is_template, normalize
from adt_core.errors import AdtError, NotFound, Unsupported
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN, Content
from adt_core.ops.content import read_text_pool
from adt_core.ops.documents import CODECS
from adt_core.ops.documents.text_elements import read_pool_state
from adt_core.ops.metadata import PartInfo
from adt_core.ops.source import StoredText, Version
from adt_core.services.compare._model import ObjectDiff, PartDiff, Status
from adt_core.wire.operation import Operation

COMPARABLE = [t for t in types.TYPES if t.content is not Content.DOCUMENT or t in CODECS]
_DRAFTED = "they have a draft, which SAP serves in place of the active texts"


@define
class Texts:
    """What one side has of an object, by the name of the part."""

    texts: dict[str, str] = field(factory=dict)
    failed: dict[str, str] = field(factory=dict)
    exists: bool = True
    unserved: set[str] = field(factory=set)
    """The parts that this release does not offer."""


async def read_texts(
    ctx: ServiceContext, refs: Sequence[ObjectRef], version: Version, only: str | None = None
) -> list[Texts]:
    members = await packages.members_of(ctx, () if only else refs)
    found = {ref: Texts() for ref in refs}
    keys: dict[ObjectRef, list[Key]] = {}
    for ref in refs:
        parts = dict.fromkeys((MAIN, only)) if only else ref.type.parts
        keys[ref] = [(ref, part, version) for part in parts]
        if isinstance(listed := members.get(ref, []), AdtError):
            found[ref].failed[str(ref)] = f"its members could not be listed: {listed.message}"
        else:
            keys[ref] += [(member, MAIN, version) for member in listed]
    outcomes = await fetch(ctx, (key for own in keys.values() for key in own))
    # A TABL can be either, and 7.50 serves its tables as structures.
    others: dict[Key, Key] = {
        key: (ObjectRef(types.STRUCTURE, key[0].name), MAIN, version)
        for key, outcome in outcomes.items()
        if key[0].type is types.TABLE and isinstance(outcome, NotFound | Unsupported)
    }
    again = await fetch(ctx, others.values())
    outcomes |= {key: again[other] for key, other in others.items()}
    for ref, own in keys.items():
        if _is_missing(ref, outcomes[own[0]]):
            found[ref] = Texts(exists=False)
            continue
        for key in own:
            outcome, label = outcomes[key], key[0].label(key[1])
            if isinstance(outcome, StoredText):
                if only in {None, key[1]} and (key[1] == MAIN or not is_template(outcome.text)):
                    found[ref].texts[label] = normalize(outcome.text)
            elif ref.type not in COMPARABLE:
                found[ref].failed[label] = "its type has no text to compare"
            elif not isinstance(outcome, NotFound):
                found[ref].failed[label] = outcome.message
    return [found[ref] for ref in refs]


async def read_with_elements(ctx: ServiceContext, refs: Sequence[ObjectRef]) -> list[Texts]:
    """The active versions, and the text elements, of which SAP serves only the newest."""
    found = dict(zip(refs, await read_texts(ctx, refs, "active"), strict=True))
    ops: dict[tuple[ObjectRef, str], Operation[Any]] = {
        (ref, category): op
        for ref in refs
        if found[ref].exists
        for category, op in read_text_pool(ref).items()
    }
    ops |= {(ref, ""): read_pool_state(ref) for ref, _ in list(ops)}
    for (ref, category), outcome in (await ctx.executor.run_each(ops)).items():
        label = ref.label(category or "text elements")
        if isinstance(outcome, PartInfo):
            found[ref].failed |= {} if outcome.is_active else {label: _DRAFTED}
        elif isinstance(outcome, Unsupported):
            found[ref].unserved.update([label] if category else [])
        elif isinstance(outcome, StoredText):
            found[ref].texts |= {label: outcome.text} if outcome.text else {}
        elif not isinstance(outcome, NotFound):
            found[ref].failed[label] = outcome.message
    return [found[ref] for ref in refs]


def _is_missing(ref: ObjectRef, main: StoredText | AdtError) -> bool:
    """A deleted CDS source reads as empty."""
    if isinstance(main, StoredText):
        return not main.text and ref.type.content is Content.DDL
    return isinstance(main, NotFound)


def judge(ref: ObjectRef, a: str, left: Texts, b: str, right: Texts) -> ObjectDiff:
    name = str(ref)
    problems = tuple(
        f"{side}: {reason}" if part == name else f"{side}: {part}: {reason}"
        for side, texts in ((a, left), (b, right))
        for part, reason in texts.failed.items()
    )
    if not (left.exists and right.exists):
        if problems:
            note = f"missing on {b if left.exists else a}"
            return ObjectDiff(name, "not_compared", problems=problems, note=note)
        return ObjectDiff(
            name, "only_a" if left.exists else "only_b" if right.exists else "on_neither"
        )
    failed = {*left.failed, *right.failed, *left.unserved, *right.unserved}
    parts = []
    for part in left.texts | right.texts:
        old, new = left.texts.get(part, ""), right.texts.get(part, "")
        one_sided = not (part in left.texts and part in right.texts)
        if (part not in failed and name not in failed) if one_sided else old != new:
            diff = unified_diff(old, new, old_label=f"{a} {part}", new_label=f"{b} {part}")
            parts.append(PartDiff(part, diff, *diff_stat(old, new)))
    status: Status = "different" if parts else "not_compared" if problems else "same"
    return ObjectDiff(name, status, tuple(parts), problems)
