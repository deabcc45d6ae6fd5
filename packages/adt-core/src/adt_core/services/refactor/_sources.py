"""Reading the sources that a refactoring may concern."""

from collections.abc import Iterable, Sequence

from attrs import frozen

from adt_core._context.base import ServiceContext
from adt_core._repository import packages, sources, where_used
from adt_core._repository.name_search import MAX_RESULTS
from adt_core._util.spelling import spelled
from adt_core.abap.merge import hunks
from adt_core.abap.statements import split
from adt_core.abap.text import source_hash
from adt_core.errors import AdtError, Conflict, LimitExceeded, NotFound
from adt_core.objects.refs import ObjectRef, locate
from adt_core.objects.types import INCLUDE, Category, Content, find_type
from adt_core.ops.activation import inactive_objects
from adt_core.ops.content import all_parts
from adt_core.ops.metadata import read_info
from adt_core.policy import names_in
from adt_core.services.refactor._plan import Part

CODE = (Content.ABAP, Content.DDL)
"""The sources in which a name can be told from other text."""
_SCREENS = (["CALL", "SCREEN"], ["SET", "PF-STATUS"], ["SET", "TITLEBAR"], ["ENDMODULE"])


@frozen
class Users:
    """What SAP's where-used list names."""

    with_source: list[ObjectRef]
    without_source: list[str]
    documents: list[str]
    notes: tuple[str, ...]


async def texts_of(ctx: ServiceContext, refs: Iterable[ObjectRef]) -> dict[Part, str]:
    """The newest parts of objects. One that is gone is left out, and other failures are raised."""
    keys: list[sources.Key] = [(ref, part, "inactive") for ref in refs for part in ref.type.parts]
    texts = {}
    for (ref, part, _), got in (await sources.fetch(ctx.at_once(), keys)).items():
        if not isinstance(got, AdtError):
            texts[ref, part] = got.text
        elif not isinstance(got, NotFound):
            got.add_note(f"This happened while reading {ref.label(part)}. Nothing was written.")
            raise got
    return texts


async def active_texts(ctx: ServiceContext, parts: Sequence[Part]) -> dict[Part, str]:
    """The active texts of those parts that have one."""
    found = await sources.read_parts(ctx.at_once(), parts, "active")
    return {(each.ref, each.part): each.text for each in found if each.version == "active"}


async def own_texts(ctx: ServiceContext, ref: ObjectRef) -> dict[Part, str]:
    """The newest parts of an object that must exist."""
    ref.source_uri()  # Refuses a type without source.
    texts = await texts_of(ctx, [ref])
    if not any(texts.values()):
        await ctx.executor.run(read_info(ref))
        raise NotFound(f"{ref} has no source.")
    return texts


async def drafted(ctx: ServiceContext) -> list[ObjectRef]:
    """The user's inactive sources, which SAP's where-used index does not know yet."""
    drafts = await ctx.executor.run(inactive_objects())
    refs = dict.fromkeys(each.ref for each in drafts if not each.deleted)
    return [ref for ref in refs if ref and ref.type.content in CODE]


async def users_of(ctx: ServiceContext, ref: ObjectRef, *, indirect: bool = False) -> Users:
    found = await where_used.references(
        ctx, ref.uri, limit=MAX_RESULTS, indirect=indirect, fresh=True
    )
    if found.truncated:
        raise LimitExceeded(f"{ref} has over {MAX_RESULTS} places of use, too many for one change.")
    users = Users([], [], [], found.notes)
    for usage in found.usages:
        user, row = locate(usage.uri).ref, find_type(usage.type)
        if user and user.type.content in CODE:
            users.with_source.append(user)
        elif usage.is_direct:
            is_prose = row and row.category is Category.DOCUMENTS
            listed = users.documents if is_prose else users.without_source
            listed.append(f"{usage.type} {usage.name}")
    for members in (await packages.members_of(ctx, set(users.with_source))).values():
        if isinstance(members, AdtError):
            raise members
        users.with_source.extend(members)
    return users


async def has_screens(ctx: ServiceContext, main: str) -> bool:
    """Whether a main source, or what it includes, uses screens or GUI statuses."""
    texts, seen = [main], set[str]()
    while texts:
        statements = [each.words for text in texts for each in split(text)]
        if any(words[:2] in _SCREENS for words in statements):
            return True
        included = {words[1] for words in statements if len(words) > 1 and words[0] == "INCLUDE"}
        refs = [ObjectRef(INCLUDE, name) for name in included - seen - {"TYPE", "STRUCTURE"}]
        seen |= included
        texts = list((await texts_of(ctx, refs)).values())
    return False


def require_as_seen(
    ctx: ServiceContext, part: Part, text: str, lines: tuple[int, int], expected_hash: str | None
) -> None:
    """Refuse line numbers that may mean other code than they do in `text`.

    They may be from any version in which a chat has seen them, unless a hash names one, or the
    running task has seen them itself.
    """
    (first, last), baselines = lines, ctx.baselines.bound()
    records = [each for each in baselines.all(*part) if not each.is_pieced]
    history = [each for each in records if each.record.is_read_or_written]
    showing = [each for each in history if any(each.seen[first - 1 : last])]
    own = [each for each in baselines.own(showing) if not each.is_pieced]
    hashes = set(names_in(expected_hash or ""))
    named = [each for each in records if any(map(each.record.has_hash, hashes))]
    if not named and source_hash(text) in hashes:
        return
    is_unknown = hashes.difference(*(baselines.hashes(part[0], x) for x in all_parts(part[0])))
    if named and set(named).isdisjoint(showing):  # Its answer was about other lines.
        named += showing
    versions = named or own[-1:] or showing or history[-1:]

    def has_moved(old: str) -> bool:
        before = [hunk for hunk in hunks(old, text) if hunk.old_start < last]
        return any(h.old_end >= first or h.old_end != h.new_end for h in before[-1:])

    if is_unknown or any(map(has_moved, {each.text for each in versions})):
        raise Conflict(
            f"{part[0].label(part[1])} has changed since you or another of your chats saw it, and"
            f" line {first} may be other code now. Nothing was written.",
            hint=f"Read it with {spelled('objects.read.version', 'auto')}, count again, and pass"
            f" {spelled('objects.update.expected_hash', 'HASH')} from that read.",
        )
