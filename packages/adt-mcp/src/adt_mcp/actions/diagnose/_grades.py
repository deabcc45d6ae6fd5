"""A Clean Core report as text."""

from collections.abc import Iterator, Sequence

from adt_core.services.atc import ApiUse, CleanCoreReport, Figures, Grade, level_of
from adt_mcp.render import cut

_REASONS, _NAMES, _NOTES = 3, 20, 10


def describe(report: CleanCoreReport) -> str:
    """The report as text: all reasons for a single object, or else the gravest of each."""
    state = "INCOMPLETE" if report.figures.not_graded or not report.grades else "GRADED"
    variant = f", variant {report.variant}" if report.variant else ""
    lines = [f"Clean Core {state}: {report.scope}{variant}.", *report.problems]
    if is_many := report.figures.total != 1:
        lines.append(_figures(report.figures))
    if len(report.packages) > 1:
        lines += [f"Package {name}: {_figures(each)}" for name, each in report.packages.items()]
    for grade in report.grades:
        if grade.level == "A" and is_many:
            continue
        reasons = list(_reasons(grade, report.problems))
        shown = cut(reasons, _REASONS if is_many else len(reasons), "more: grade it alone")
        lines += [_headline(grade), *(f"  {reason}" for reason in shown)]
    if is_many and (clean := [str(each.ref) for each in report.grades if each.level == "A"]):
        lines.append(f"Level A: {', '.join(cut(clean, _NAMES, 'more'))}")
    for reason in dict.fromkeys(each.reason for each in report.left_out):
        names = [each.name for each in report.left_out if each.reason == reason]
        lines.append(f"Left out, as {reason}: {', '.join(cut(names, _NAMES, 'more'))}")
    if report.left_out and not report.allow_skipped:
        lines.append("maxResults raises the limit; allowSkipped=true accepts what was left out.")
    return "\n".join([*lines, *cut(report.notes, _NOTES, "more notes")])


def _figures(figures: Figures) -> str:
    if not figures.total:
        return "There are no objects."
    parts = [f"{x} {count} ({figures.share[x]:.1f}%)" for x, count in figures.counts.items()]
    if figures.not_graded:
        share = 100 * figures.not_graded / figures.total
        parts.append(f"not graded {figures.not_graded} ({share:.1f}%)")
    debt = _debt(figures.debt, is_complete=figures.debt_is_complete)
    return f"{figures.total} object(s): {', '.join(parts)}. Debt score {debt}."


def _debt(score: int, *, is_complete: bool) -> str:
    if is_complete:
        return str(score)
    return f"at least {score}" if score else "unknown"


def _headline(grade: Grade) -> str:
    if grade.level:
        debt = _debt(grade.debt, is_complete=not grade.atc_gaps)
        return f"Level {grade.level}: {grade.ref}, debt {debt}"
    bound = "" if grade.at_best == "A" else f", {grade.at_best} or worse"
    return f"Not graded: {grade.ref}{bound}"


def _reasons(grade: Grade, already_said: Sequence[str]) -> Iterator[str]:
    if not grade.level:
        yield from (gap for gap in grade.gaps if gap not in already_said)
    yield from (f"D Writes to table {use.name}." for use in grade.uses if use.is_written)
    for each in grade.findings:
        yield f"{level_of(each)} {each.place}: {each.message} [{each.check}]"
    yield from map(_unreleased, grade.unreleased)
    if grade.level == "C" and not grade.findings:
        yield "ATC reports none of this: the variant may lack the check."
    if grade.level == "A":
        yield f"ATC finds nothing, and the {len(grade.uses)} SAP object(s) looked up are released."
    elif grade.level:
        yield from (gap for gap in grade.gaps if gap not in already_said)


def _unreleased(use: ApiUse) -> str:
    state = "released, but not for ABAP Cloud" if use.state == "RELEASED" else use.state
    successors = f" Successor: {', '.join(use.successors)}." if use.successors else ""
    return f"Uses {use.type} {use.name}: {state}.{successors}"
