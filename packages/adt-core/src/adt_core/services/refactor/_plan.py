"""What a refactoring changes and leaves alone, and carrying that out as one change set."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Literal

from attrs import define, field, frozen

from adt_core._context.base import ServiceContext
from adt_core._write import sets
from adt_core._write.batch import BatchResult
from adt_core._write.model import Edit, WriteOptions, storable
from adt_core.abap.names import Splice, Zones, occurrences, spliced
from adt_core.abap.text import width
from adt_core.errors import InvalidInput
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import Content

Part = tuple[ObjectRef, str]
MentionKind = Literal["code", "draft", "macro", "dynamic", "literal", "comment"]

_BY_WEIGHT = ("code", "draft", "macro", "dynamic", "literal", "comment")


@frozen(kw_only=True)
class Mention:
    """A line that still holds the old name or text, for a person to judge.

    Its kind is `dynamic` for a literal in brackets, `macro` for the body of a macro, `draft` for
    unactivated code that SAP may not have searched, and `code` where only its type would tell.
    """

    ref: ObjectRef
    part: str
    line: int
    kind: MentionKind
    text: str


@frozen(kw_only=True)
class Refactoring:
    """The outcome of a refactoring, or its preview after a dry run."""

    summary: str
    """What it does, such as `Rename total to gross`."""
    places: int
    """The number of places that it changes."""
    changes: BatchResult
    """The change set. Its `batch_id` undoes the refactoring."""
    mentions: tuple[Mention, ...] = ()
    """What was left alone, the likeliest to matter first."""
    notes: tuple[str, ...] = ()
    """Where there can be more uses, and what else remains to be done."""
    problem: str | None = None
    """Why the drafts were not activated, or the old object not deleted, as was asked for."""

    @property
    def ok(self) -> bool:
        return self.problem is None and self.changes.ok


@define
class RefactoringPlan:
    """The changes of a refactoring, each with the text that it was worked out on."""

    summary: str
    texts: dict[Part, tuple[str, str]] = field(factory=dict)
    """Before and after."""
    others: list[sets.SetItem] = field(factory=list)
    places: int = 0
    mentions: list[Mention] = field(factory=list)
    notes: list[str] = field(factory=list)
    problem: str | None = None
    is_incomplete: bool = False
    """Uses are known that it cannot change, so it must not be activated."""

    def change(self, part: Part, text: str, splices: Iterable[Splice]) -> str:
        """Plan changes to a text, and return the result."""
        unique = set(splices)
        return self.replace(part, text, spliced(text, unique), len(unique))

    def replace(self, part: Part, before: str, after: str, places: int) -> str:
        if after != before:
            try:
                storable(part[0].type, after)
            except InvalidInput as error:
                error.add_note(f"That is in {part[0].label(part[1])}. Nothing was written.")
                raise
            self.texts[part] = before, after
            self.places += places
        return after

    def mention(
        self,
        part: Part,
        text: str,
        name: str,
        judge: Callable[[int], MentionKind | None] = lambda _offset: None,
    ) -> None:
        """List a name in literals and comments, and in code where `judge` gives it a kind."""
        found = list(occurrences(text, name))
        zones = zones_of(part[0], text) if found else None
        for each in found:
            zone = zones.of(*each.span()) if zones else "code"
            if kind := judge(each.start()) if zone == "code" else zone:
                self.mentions.append(mention_at(part, text, each.start(), kind))


def zones_of(ref: ObjectRef, text: str) -> Zones:
    return Zones(text, is_abap=ref.type.content is Content.ABAP)


def line_of(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def position_of(text: str, offset: int) -> tuple[int, int]:
    """Line and column as SAP counts them."""
    return line_of(text, offset), width(text[text.rfind("\n", 0, offset) + 1 : offset])


def line_around(text: str, offset: int) -> str:
    end = text.find("\n", offset)
    return text[text.rfind("\n", 0, offset) + 1 : end if end >= 0 else None]


def mention_at(part: Part, text: str, offset: int, kind: MentionKind) -> Mention:
    line, shown = line_of(text, offset), line_around(text, offset).strip()
    return Mention(ref=part[0], part=part[1], line=line, kind=kind, text=shown)


async def carry_out(
    ctx: ServiceContext, plan: RefactoringPlan, options: WriteOptions
) -> Refactoring:
    is_held = plan.is_incomplete and options.get("activate") and not options.get("dry_run")
    options = options | WriteOptions(activate=False) if is_held else options
    if plan.is_incomplete and options.get("dry_run"):
        plan.notes.append("It would NOT BE ACTIVATED: some uses must be judged and changed first.")
    items = [*plan.others, *_edits(plan)]
    changes = await sets.apply(ctx, items, options) if items else BatchResult(results=())
    held = "The drafts are saved but NOT ACTIVATED: some uses must be judged and changed first."
    return Refactoring(
        summary=plan.summary,
        places=plan.places,
        changes=changes,
        mentions=tuple(
            sorted(dict.fromkeys(plan.mentions), key=lambda m: _BY_WEIGHT.index(m.kind))
        ),
        notes=tuple(plan.notes),
        problem=held if is_held and changes.ok else plan.problem,
    )


def _edits(plan: RefactoringPlan) -> Iterator[sets.ObjectEdit]:
    edits: dict[ObjectRef, list[Edit]] = defaultdict(list)
    for (ref, part), (before, after) in plan.texts.items():
        edits[ref].append(Edit(partial(_only_on, before, after), part, base=before))
    return (sets.ObjectEdit(ref, own) for ref, own in edits.items())


def _only_on(before: str, after: str, text: str) -> str:
    """Positions hold for one text. The write path merges the result into any other."""
    if text != before:
        raise InvalidInput("The source is no longer the one that the refactoring was planned on.")
    return after
