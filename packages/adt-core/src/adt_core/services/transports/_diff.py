"""What a request changes on this system, from the versions that name it."""

from collections.abc import Collection, Iterable, Sequence

from attrs import frozen

from adt_core._context.base import ServiceContext
from adt_core._repository.scope import Skipped, objects_in
from adt_core._util import progress
from adt_core._util.tasks import gather
from adt_core.abap.merge import unified_diff
from adt_core.abap.text import is_template
from adt_core.errors import AdtError, InvalidInput, NotFound, Unsupported
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN
from adt_core.ops import revisions
from adt_core.ops.revisions import ACTIVE, DRAFT, Revision
from adt_core.ops.transports import TransportRequest
from adt_core.services.transports._contents import with_members

Feeds = dict[tuple[ObjectRef, str], list[Revision]]
_Sides = dict[tuple[ObjectRef, str], tuple[Revision | None, Revision]]


@frozen(kw_only=True)
class TransportPartDiff:
    """What a request changes in one source part."""

    ref: ObjectRef
    part: str
    before: Revision | None
    """None if SAP keeps no earlier version: all lines count as new. `after` if it is untouched."""
    after: Revision
    diff: str
    """Unified. Empty if the two versions have the same text."""

    @property
    def line_counts(self) -> tuple[int, int]:
        """How many lines were added, and how many removed."""
        signs = [line[:1] for line in self.diff.split("\n")[2:]]
        return signs.count("+"), signs.count("-")


@frozen(kw_only=True)
class TransportDiff:
    """What a request changes. What is `skipped` was not compared, and may have changed."""

    number: str
    parts: tuple[TransportPartDiff, ...]
    skipped: tuple[Skipped, ...]
    notes: tuple[str, ...]


async def read_feeds(
    ctx: ServiceContext, refs: Sequence[ObjectRef], *, strict: bool = False
) -> tuple[Feeds, list[Skipped]]:
    """The versions of every part, and why some have none. `strict` raises a passing failure."""
    refs = await with_members(ctx, refs)
    gaps = [
        Skipped(str(ref), "SAP serves no versions of its type")
        for ref in refs
        if ref.type not in revisions.VERSIONED
    ]
    waiting = {
        (ref, part): revisions.feeds(ref, part)
        for ref in refs
        if ref.type in revisions.VERSIONED
        for part in ref.type.parts
    }
    feeds: Feeds = {}
    while waiting:
        results = await ctx.executor.batch(ops[0] for ops in waiting.values())
        asked, waiting = waiting, {}
        for (ref, part), (op, *others) in asked.items():
            feed = results.get(op)
            absent = isinstance(feed, NotFound | Unsupported)
            if not isinstance(feed, AdtError):
                feeds[ref, part] = feed
            elif strict and feed.is_passing:
                raise feed
            elif absent and others:
                waiting[ref, part] = others
            elif not absent or (part == MAIN and not any(x.container == ref for x in refs)):
                gaps.append(Skipped(ref.label(part), feed.message))
    return feeds, gaps


@frozen
class Span:
    """The versions from a request's newest to its oldest, and the one that it started from."""

    versions: Sequence[Revision]
    base: Revision | None


def span(feed: Sequence[Revision], numbers: Collection[str], *, is_open: bool) -> Span | None:
    saved = [each for each in feed if each.id != DRAFT]
    own = [
        index
        for index, each in enumerate(saved)
        if each.transport in numbers or (is_open and each.id == ACTIVE and not each.transport)
    ]
    if not own:
        return None
    # The version before need not name a request: shipped ones without any do occur.
    return Span(saved[own[0] : own[-1] + 1], next(iter(saved[own[-1] + 1 :]), None))


async def diff(ctx: ServiceContext, request: TransportRequest, number: str) -> TransportDiff:
    scope = await objects_in(ctx, transport=number, request=request)
    progress.report(f"Reading the versions of {len(scope.refs)} objects")
    feeds, gaps = await read_feeds(ctx, scope.refs)
    numbers = {request.number, *(task.number for task in request.tasks)}
    # Where one part names the request, the active versions of the others are not its work.
    marked = {
        ref.container or ref
        for (ref, _), feed in feeds.items()
        if any(each.transport in numbers and each.id != DRAFT for each in feed)
    }
    spans = {}
    for (ref, part), feed in feeds.items():
        is_open = request.is_modifiable and (ref.container or ref) not in marked
        if found := span(feed, numbers, is_open=is_open):
            spans[ref, part] = found
    notes = [
        f"{ref.label(part)} has a draft, which is not shown and would not be transported."
        for (ref, part), feed in feeds.items()
        if request.is_modifiable and any(each.id == DRAFT for each in feed)
    ]
    notes += (
        f"The diff of {ref.label(part)} includes a version of {each.transport}."
        for (ref, part), found in spans.items()
        for each in found.versions
        if each.transport and each.transport not in numbers
    )
    if number != request.number:
        notes.append(f"These are the task's objects, with all changes of {request.number}.")
    shown = {ref.container or ref for ref, _ in spans}
    gaps += (
        Skipped(str(ref), "none of its active versions names the request")
        for ref in dict.fromkeys(ref.container or ref for ref, _ in feeds)
        if ref not in shown
    )
    started: dict[ObjectRef, str] = {}
    for (ref, _), found in spans.items():
        if found.base and found.base.timestamp < found.versions[-1].timestamp:
            whole = ref.container or ref
            started[whole] = max(started.get(whole, ""), found.base.timestamp)

    sides: _Sides = {}
    for (ref, part), found in spans.items():
        after, before = found.versions[0], found.base
        # SAP can name the request on every part. One that is no younger than the version from
        # which another part started was there before.
        since = started.get(ref.container or ref, "")
        if not before and len(found.versions) == 1 and "" < after.timestamp <= since:
            before = after
        sides[ref, part] = before, after
    parts, unread = await _compared(ctx, sides)
    return TransportDiff(
        number=number,
        parts=tuple(parts),
        skipped=(*scope.skipped, *gaps, *unread),
        notes=tuple(notes),
    )


async def _compared(
    ctx: ServiceContext, sides: _Sides
) -> tuple[list[TransportPartDiff], list[Skipped]]:
    """The diff of each part, and the parts whose versions could not be read."""
    texts: dict[str, str | AdtError] = {}

    async def read(uris: Iterable[str]) -> None:
        ops = {}
        for uri in uris:
            try:
                ops[uri] = revisions.content(uri)
            except InvalidInput as error:
                texts[uri] = error
        results = await ctx.executor.batch(ops.values())
        texts.update({uri: results.get(op) for uri, op in ops.items()})

    # Two versions of a source never share an envelope.
    olds = (before.uri for before, after in sides.values() if before and before != after)
    await gather([read(olds), read(after.uri for _, after in sides.values())])
    parts, unread = [], []
    for (ref, part), (before, after) in sides.items():
        old, new = texts[before.uri] if before else "", texts[after.uri]
        if isinstance(old, AdtError):
            unread.append(Skipped(ref.label(part), old.message))
        elif isinstance(new, AdtError):
            unread.append(Skipped(ref.label(part), new.message))
        elif part == MAIN or not (is_template(old) and is_template(new)):
            text = unified_diff(old, new, old_label=_label(before), new_label=_label(after))
            parts.append(
                TransportPartDiff(ref=ref, part=part, before=before, after=after, diff=text)
            )
    return parts, unread


def _label(revision: Revision | None) -> str:
    if revision is None:
        return "no earlier version"
    name = "active" if revision.id == ACTIVE else f"version {revision.id}"
    return f"{name} {revision.transport}".strip()
