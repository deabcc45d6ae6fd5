"""Putting a prepared change before a person, hunk by hunk. No lock is held meanwhile."""

import hashlib
import json
from collections.abc import Sequence

from attrs import frozen

from adt_core.abap.merge import apply_hunks, hunks, unified_diff
from adt_core.errors import Declined, Refused
from adt_core.objects.types import MAIN, Content
from adt_core.policy import setting
from adt_core.proposal import Proposal, ReviewItem
from adt_core.services.base import Link
from adt_core.services.writing.model import ChangeResult, PartChange

_MAX_HUNKS = 40
"""A part with more is reviewed as a whole."""


@frozen
class Verdict:
    """For each change, the texts to write by part; None if all of it was declined."""

    texts: list[dict[str, str] | None]
    notes: tuple[str, ...] = ()


async def review(link: Link, changes: Sequence[ChangeResult]) -> Verdict:
    """Ask if the system's setting calls for it. If nothing at all is accepted, that is an error."""
    is_due = _is_due(link, destructive=any(change.kind == "delete" for change in changes))
    pieces = [_pieces(change) for change in changes] if is_due else []
    if not (link.reviewer and any(pieces)):
        return Verdict([{part.part: part.after for part in change.parts} for change in changes])

    numbered = [
        (change, piece) for change, own in zip(changes, pieces, strict=True) for piece in own
    ]
    items = tuple(
        ReviewItem(
            number, change.kind, f"{change.ref.label(piece.part)} in {change.package}", piece.diff
        )
        for number, (change, piece) in enumerate(numbered, 1)
    )
    decision = await link.reviewer(Proposal(link.config.name, items, _token(link, _facts(changes))))
    notes = tuple(
        f"{'Accepted' if item.number in decision.accepted else 'Declined'} in review: {item}"
        + (f" Note: {note}" if (note := decision.notes.get(item.number)) else "")
        for item in items
        if item.number not in decision.accepted or decision.notes.get(item.number)
    )
    if not any(item.number in decision.accepted for item in items):
        with link.executor.auditing_refusals():
            raise Declined("\n".join(["Nothing was changed.", *notes]))
    taken = iter(item.number in decision.accepted for item in items)
    chosen = [[piece for piece in own if next(taken)] for own in pieces]
    return Verdict([_texts(*triple) for triple in zip(changes, pieces, chosen, strict=True)], notes)


async def confirm(link: Link, kind: str, subject: str, details: str, *, destructive: bool) -> None:
    """Ask about a change that is not one of text, such as a release. Declining it is an error."""
    if not (_is_due(link, destructive=destructive) and link.reviewer):
        return
    item = ReviewItem(1, kind, subject, details)
    decision = await link.reviewer(
        Proposal(link.config.name, (item,), _token(link, [kind, subject, details]))
    )
    if item.number not in decision.accepted:
        note = f" Note: {decision.notes[1]}" if decision.notes.get(1) else ""
        with link.executor.auditing_refusals():
            raise Declined(f"Nothing was changed. Declined in review: {item}{note}")


def _is_due(link: Link, *, destructive: bool) -> bool:
    mode = link.config.review
    if mode == "always" and link.reviewer is None:
        with link.executor.auditing_refusals():
            raise Refused(
                f"Refused: {setting('review')} is always, and this client has no reviewer."
            )
    return mode == "always" or (mode == "destructive" and destructive)


@frozen
class _Piece:
    """One hunk of a part, or without `index` all of the part or object."""

    part: str
    diff: str
    index: int | None = None


def _pieces(change: ChangeResult) -> list[_Piece]:
    if change.kind != "update":
        diffs = (
            unified_diff(p.before, p.after, old_label=p.part, new_label=p.part)
            for p in change.parts
        )
        return [_Piece(MAIN, "\n".join(diffs))]
    return [
        piece
        for part in change.parts
        if part.after != part.before
        for piece in _split(change, part)
    ]


def _split(change: ChangeResult, part: PartChange) -> list[_Piece]:
    found = hunks(part.before, part.after)
    if change.ref.type.content is Content.DOCUMENT or len(found) > _MAX_HUNKS:
        return [_Piece(part.part, part.diff)]
    return [
        _Piece(
            part.part,
            unified_diff(part.before, apply_hunks(part.before, [hunk])).split("\n", 2)[2],
            index,
        )
        for index, hunk in enumerate(found)
    ]


def _texts(
    change: ChangeResult, offered: list[_Piece], chosen: list[_Piece]
) -> dict[str, str] | None:
    if len(chosen) == len(offered):
        return {part.part: part.after for part in change.parts}
    if not chosen:
        return None
    texts = {}
    for part in change.parts:
        indexes = [piece.index for piece in chosen if piece.part == part.part]
        kept = (
            h
            for i, h in enumerate(hunks(part.before, part.after))
            if i in indexes or None in indexes
        )
        texts[part.part] = apply_hunks(part.before, kept)
    return texts


def _facts(changes: Sequence[ChangeResult]) -> list[object]:
    return [
        (c.kind, c.ref.uri, c.package, c.transport, [(p.part, p.before, p.after) for p in c.parts])
        for c in changes
    ]


def _token(link: Link, facts: Sequence[object]) -> str:
    return hashlib.sha256(json.dumps([link.config.identity, facts]).encode()).hexdigest()[:16]
