"""Showing a comparison, as text and as JSON."""

from typing import TYPE_CHECKING

from adt_mcp.render import filled
from adt_mcp.reply import Reply

if TYPE_CHECKING:
    from adt_core.services.compare import Comparison, ObjectDiff


def comparison_reply(found: "Comparison", shown: int = 1) -> Reply:
    labels = {
        "different": "different",
        "only_a": f"only in {found.a}",
        "only_b": f"only in {found.b}",
        "not_compared": "NOT COMPARED",
        "on_neither": "in neither",
        "same": "same",
    }
    totals = {str(status): count for status, count in found.totals.items()}
    counts = ", ".join(f"{totals[key]} {label}" for key, label in labels.items() if key in totals)
    changed = f"; +{found.added} -{found.removed} lines" if "different" in totals else ""
    lines = [f"{found.subject}, {found.a} (-) to {found.b} (+): {counts or 'no objects'}{changed}."]
    lines += found.notes
    for status, label in labels.items():
        for each in (each for each in found.objects if each.status == status):
            if status != "same" or each.note:
                sizes = "".join(
                    f" +{p.added} -{p.removed}"
                    if p.name == each.name
                    else f", {p.name} +{p.added} -{p.removed}"
                    for p in each.parts
                )
                note = f" ({each.note})" if each.note else ""
                lines.append(f"{label}: {each.name}{sizes}{note}")
                lines += (f"  ! {problem}" for problem in each.problems)
    different = [each for each in found.objects if each.parts]
    diffs = [part.diff for each in different[:shown] for part in each.parts]
    lines += diffs
    cut = f"Diffs of {shown} of {len(different)} objects. Raise maxObjects for more."
    cut = cut if len(different) > shown else ""
    lines += [f"[{cut}]"] if cut else []
    stats = {"added": found.added, "removed": found.removed, "complete": found.is_complete}
    data = {"totals": totals, **stats, "same": found.is_same, "comparison": found}
    value = {
        "identical": found.is_same,
        "from": found.a,
        "to": found.b,
        "stats": {"added": found.added, "removed": found.removed},
        "totals": totals,
        **({} if found.is_complete else {"complete": False}),
        "objects": [_object(x) for x in found.objects if x.status != "same" or x.note],
        "diff": "\n".join(diffs),
    }
    text = Reply("\n".join(lines), data, ok=totals.keys() != {"not_compared"})
    return text.or_json(value, *found.notes, cut)


def _object(found: "ObjectDiff") -> dict[str, object]:
    return filled(
        name=found.name,
        status=found.status,
        added=sum(part.added for part in found.parts),
        removed=sum(part.removed for part in found.parts),
        notCompared=found.problems,
        note=found.note,
    )
