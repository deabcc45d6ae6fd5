"""The order of deletions: SAP keeps an object that is in use, and running code needs it."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from adt_core._context.base import ServiceContext
from adt_core._repository import sources
from adt_core._write.delete import Deletion
from adt_core._write.update import Plan
from adt_core.abap.statements import split
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import Content
from adt_core.ops.source import StoredText


def users_first(plans: Sequence[Deletion]) -> list[Deletion]:
    """The deletions in the given order, except that each follows those of its users."""
    uses = {plan.info.ref: _used_by(plan) for plan in plans}
    users = Counter(name for names in uses.values() for name in names)
    pending, ordered = list(plans), []
    while pending:
        refs = (plan.info.ref for plan in pending)
        free = (at for at, ref in enumerate(refs) if not (_is_guarded(ref) and users[ref.name]))
        ordered.append(pending.pop(next(free, 0)))
        users.subtract(uses[ordered[-1].info.ref])
    return ordered


async def still_needed(
    ctx: ServiceContext, updates: Sequence[Plan], plans: Sequence[Deletion]
) -> list[ObjectRef]:
    """Those of the objects that must stay until the updates are active.

    The active texts name them, directly or through another of them, and the new texts do not.
    """
    changes = {(u.info.ref, part.part): part for u in updates if plans for part in u.preview.parts}
    drafted = {each.info.ref for each in updates if not each.info.is_active}
    active = await sources.fetch(ctx, [(*key, "active") for key in changes if key[0] in drafted])
    words: set[str] = set()
    for key, change in changes.items():
        stored = active.get((*key, "active"))
        running = stored.text if isinstance(stored, StoredText) else change.before
        words |= _words([running]) - _words([change.after])
    needed: list[ObjectRef] = []
    while found := [p for p in plans if p.info.ref.name in words and p.info.ref not in needed]:
        needed += (plan.info.ref for plan in found)
        words = _words(text for plan in found for text in plan.texts.values())
        words |= {plan.info.ref.group for plan in found if plan.info.ref.group}
    return needed


def _is_guarded(ref: ObjectRef) -> bool:
    """Whether it cannot go while it is used. Of ABAP sources, SAP guards only includes."""
    row = ref.type
    return row.needs_main_program or row.has_members or row.content is not Content.ABAP


def _used_by(plan: Deletion) -> set[str]:
    """Its group, and the words that may name an include, or a dictionary or CDS object."""
    ref, texts = plan.info.ref, list(plan.texts.values())
    if ref.type.content is Content.ABAP:
        statements = (s for text in texts for s in split(text) if s.keyword == "INCLUDE")
        texts = [token.text for statement in statements for token in statement.tokens]
    return _words([*texts, ref.group or ""]) - {ref.name}


def _words(texts: Iterable[str]) -> set[str]:
    return set(re.findall(r"[\w/]+", " ".join(texts).upper()))
