"""The order of deletions: SAP keeps an object that is still in use."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from adt_core._write.delete import Deletion
from adt_core.abap.statements import split
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import Content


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


def needed_by(texts: Iterable[str], plans: Sequence[Deletion]) -> set[ObjectRef]:
    """Those of the objects that the texts name, directly or through another of them."""
    needed: set[ObjectRef] = set()
    words = _words(texts)
    while found := [p for p in plans if p.info.ref.name in words and p.info.ref not in needed]:
        needed |= {plan.info.ref for plan in found}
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
