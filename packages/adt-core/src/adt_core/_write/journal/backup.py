"""All that ADT can read of an object, which is what a deletion must put into the journal."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from attrs import Factory, define

from adt_core._context.base import ServiceContext
from adt_core._gate.journal import JournalEntry
from adt_core._repository import sources
from adt_core._repository.packages import group_members, is_absent
from adt_core._write.checks import language, program_type
from adt_core._write.model import PartChange
from adt_core.abap import screen_texts
from adt_core.abap.skeleton import is_skeleton
from adt_core.abap.text import to_lf
from adt_core.errors import AdtError, Unsupported
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN
from adt_core.ops import documents, plug_ins
from adt_core.ops.content import SYMBOLS, read_content, read_text_pool
from adt_core.ops.documents import reads
from adt_core.ops.documents.properties import OPTION
from adt_core.ops.metadata import ObjectInfo, decode_info
from adt_core.ops.source import StoredText
from adt_core.ops.table_settings import TableSettings, read_settings
from adt_core.wire.http import Response

INCLUDE, ACTIVE, LONG_TEXT = "include ", "active ", "long text "
"""Prefixes of part names: an include of a group, the version under a draft, a long text."""
GROUP_LINE = "line in its group"
"""The line that names an include in its group's main source. A deletion comments it out."""


@define
class Backup:
    """The content of an object. `texts` has the parts that are not empty."""

    texts: dict[str, str] = Factory(dict)
    metadata: str = ""
    members: dict[ObjectRef, str] = Factory(dict)
    """The sources of a function group's modules and includes."""
    unread: dict[str, str] = Factory(dict)
    """Why a part could not be read."""
    table_settings: Mapping[str, str] = Factory(dict)
    """Those of a table, if SAP serves them."""

    def add(self, part: str, text: str | AdtError) -> None:
        if not isinstance(text, AdtError):
            self.texts |= {part: text} if text else {}
        elif not (is_absent(part, text) or isinstance(text, Unsupported)):
            self.unread[part] = text.message


async def take(ctx: ServiceContext, info: ObjectInfo) -> Backup:
    """Read it all. Failing to read a source is an error; failing at anything else is noted."""
    ref, found = info.ref, Backup()
    await language.require_original(ctx, info, [MAIN], language.ON_DELETION)
    newest = {part: read_content(ref, part, "inactive") for part in ref.type.parts}
    optional = read_text_pool(ref)
    if not info.is_active:
        optional |= {ACTIVE + part: read_content(ref, part, "active") for part in newest}
    metadata = documents.read_document(ref, "inactive")
    settings = [read_settings(ref)] if ref.type is types.TABLE else []
    results = await ctx.executor.batch([*newest.values(), *optional.values(), metadata, *settings])

    for part, op in newest.items():
        found.add(part, sources.newest_text(ctx, ref, part, results.get(op)))
    for part, op in optional.items():
        stored = results.get(op)
        text = stored.text if isinstance(stored, StoredText) else stored
        if not (part.startswith(ACTIVE) and text == found.texts.get(part.removeprefix(ACTIVE))):
            found.add(part, text)
    if isinstance(body := results.get(metadata), bytes):
        found.metadata = to_lf(body.decode(errors="replace"))
    if settings and isinstance(served := results.get(settings[0]), TableSettings):
        found.table_settings = served.values
    if ref.type is types.MESSAGE_CLASS:
        pages = reads.long_texts(ref, documents.root_of(ref, results[newest[MAIN]].body))
        results = await ctx.executor.batch(pages.values())
        for number, page in pages.items():
            found.add(LONG_TEXT + number, results.get(page))
    if ref.type is types.GROUP_INCLUDE and ref.container:
        (frame,) = await sources.read_parts(ctx, [(ref.container, MAIN)], "auto")
        found.add(GROUP_LINE, next(filter(_names(ref), frame.text.split("\n")), ""))
    found.members = await member_sources(ctx, ref)
    found.texts |= as_parts(found.members)
    return found


async def lost_long_texts(
    ctx: ServiceContext, ref: ObjectRef, changes: Sequence[PartChange], stored: object
) -> dict[str, str]:
    """The long texts of the messages that a change deletes. `stored` is SAP's document."""
    if ref.type is not types.MESSAGE_CLASS or not isinstance(stored, StoredText):
        return {}
    kept = {each["number"] for each in json.loads(changes[0].after)["messages"]}
    pages = reads.long_texts(ref, documents.root_of(ref, stored.body))
    found = await ctx.executor.run_each({x: page for x, page in pages.items() if x not in kept})
    if passing := [x for x in found.values() if not isinstance(x, str) and x.is_passing]:
        passing[0].add_note("A long text could not be read for the journal. Nothing was written.")
        raise passing[0]
    return {
        LONG_TEXT + number: text if isinstance(text, str) else f"(Not read: {text.message})"
        for number, text in found.items()
    }


def _names(include: ObjectRef) -> Callable[[str], object]:
    """A test for the statement that includes it."""
    return re.compile(rf"(?i)\s*INCLUDE\s+{re.escape(include.name)}\s*\.").match


def with_line_back(include: ObjectRef, line: str, frame: str) -> str:
    """A group's main source with a restored include in its old place, and not where SAP adds it."""
    lines = frame.split("\n")
    comments = (at for at, x in enumerate(lines) if x[:1] == "*" and x[1:].strip() == line.strip())
    if (place := next(comments, None)) is None:
        return frame
    lines[place] = line
    return "\n".join(x for at, x in enumerate(lines) if at == place or not _names(include)(x))


def include_of(group: ObjectRef, part: str) -> ObjectRef:
    return ObjectRef(types.GROUP_INCLUDE, part.removeprefix(INCLUDE), group.name)


async def member_sources(ctx: ServiceContext, ref: ObjectRef) -> dict[ObjectRef, str]:
    if not ref.type.has_members:
        return {}
    members = [(member, MAIN) for member in await group_members(ctx, ref)]
    return {each.ref: each.text for each in await sources.read_parts(ctx, members, "auto")}


def as_parts(members: dict[ObjectRef, str]) -> dict[str, str]:
    """A group's includes as parts of it. The list of modules is left out: only SAP writes it."""
    return {
        INCLUDE + member.name: text
        for member, text in members.items()
        if text and member.type is not types.FUNCTION and not member.name.endswith("UXX")
    }


def comparable(ref: ObjectRef, texts: Mapping[str, str]) -> dict[str, str]:
    """The texts without the INCLUDE lines that SAP itself adds to a group, or comments out.

    Older journal entries have selection texts and headings in SAP's form, which is changed to ours.
    """
    screen = texts.keys() & {screen_texts.SELECTIONS, screen_texts.HEADINGS}
    texts = {**texts, **{part: screen_texts.editable(part, texts[part]) for part in screen}}
    if ref.type is not types.FUNCTION_GROUP or MAIN not in texts:
        return dict(texts)
    added = re.compile(rf"(?i)\*?\s*(INCLUDE\s+{re.escape(ref.generated('L'))}\w+\s*\.\s*)?")
    kept = (line for line in texts[MAIN].split("\n") if not added.fullmatch(line))
    return {**texts, MAIN: "\n".join(kept)}


def extras(ref: ObjectRef, metadata: str) -> list[str]:
    """The names of the content that only the metadata holds."""
    is_document = metadata and ref.type.content is types.Content.DOCUMENT
    return documents.extras(ref, metadata.encode()) if is_document else []


def info_of(deletion: JournalEntry) -> ObjectInfo:
    """The metadata of a deleted object, from an entry that has it."""
    return decode_info(deletion.ref, Response(200, {}, deletion.metadata.encode()))


def active_texts(deletion: JournalEntry) -> dict[str, str]:
    """The active texts that lay under the drafts of a deleted object, by part."""
    ref, before = deletion.ref, deletion.before
    found = {part: before[ACTIVE + part] for part in ref.type.parts if ACTIVE + part in before}
    # This is what SAP serves as the active version of a class that never had one.
    is_generated = ref.type is types.CLASS and MAIN in found and is_skeleton(found[MAIN])
    return {} if is_generated else found


def by_hand(parts: Iterable[str]) -> list[str]:
    """The parts that a creation cannot write."""
    return [part for part in parts if part.startswith((ACTIVE, LONG_TEXT))]


def losses(info: ObjectInfo, found: Backup) -> list[str]:
    """What an undo of the deletion would not bring back, for the person who decides on it."""
    notes = [
        f"An undo cannot restore its {'text symbols' if part == SYMBOLS else part},"
        f" as reading failed: {reason}"
        for part, reason in found.unread.items()
    ]
    notes += [
        f"It has a draft, so an undo must activate, to restore the {part} version too."
        for part in found.texts
        if part.startswith(ACTIVE)
    ]
    if long_texts := [part for part in found.texts if part.startswith(LONG_TEXT)]:
        notes.append(f"An undo cannot write {', '.join(long_texts)}. The history has the text.")
    if info.ref.type.is_hooked and found.metadata:
        properties = documents.editable_text(info.ref, found.metadata.encode())
        try:
            plug_ins.host_of(documents.values_of(info.ref, properties)[OPTION])
        except AdtError as error:
            notes.append(
                f"AN UNDO CANNOT CREATE IT AGAIN. {error.message} The history has its source."
            )
    if special := program_type.in_metadata(found.metadata.encode()):
        notes.append(f"It is a {special}, and an undo can make only an executable program of it.")
    lost = [
        info.category not in {"", "generalObjectType"} and f"class category {info.category}",
        info.ref.type.outside_adt,
        info.ref.type is types.TABLE and not found.table_settings and "technical settings",
        "translations, documentation, older versions",
    ]
    return [*notes, f"An undo does not bring back: {', '.join(x for x in lost if x)}."]
