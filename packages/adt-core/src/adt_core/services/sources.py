"""Reading source through the cache, which SAP confirms on every read."""

from collections.abc import Iterable
from typing import Literal

from attrs import frozen

from adt_core.abap.text import source_hash
from adt_core.errors import AdtError, InvalidInput, NoSourceYet, NotFound
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN
from adt_core.ops.metadata import read_info
from adt_core.ops.source import StoredText, Version, read_text
from adt_core.services.base import Link
from adt_core.wire.operation import Operation

Wanted = Literal["active", "inactive", "auto"]
Key = tuple[ObjectRef, str, Version]


@frozen(kw_only=True)
class Source:
    """One source part. The text has LF line ends and no final line break."""

    ref: ObjectRef
    part: str
    text: str
    version: Version
    """The version that this is, which is not always the one asked for."""
    has_draft: bool
    from_cache: bool
    """SAP confirmed the cached text, and did not send it again."""

    @property
    def hash(self) -> str:
        return source_hash(self.text)


def conditional_read(link: Link, key: Key) -> Operation[StoredText]:
    return read_text(*key, known=link.memory.texts.get(key))


def remember(link: Link, key: Key, outcome: StoredText | AdtError) -> StoredText | AdtError:
    """Bring the cache in line with the outcome of a read. A class without source is empty."""
    if isinstance(outcome, StoredText):
        link.memory.keep(*key, outcome)
        return outcome
    link.memory.texts.pop(key, None)
    return StoredText("") if isinstance(outcome, NoSourceYet) else outcome


def newest_text(
    link: Link, ref: ObjectRef, part: str, outcome: StoredText | AdtError
) -> str | None:
    """The text from a read of the newest version; None for an include that does not exist."""
    outcome = remember(link, (ref, part, "inactive"), outcome)
    if isinstance(outcome, StoredText):
        return outcome.text
    if isinstance(outcome, NotFound) and part != MAIN:
        return None
    raise outcome


async def fetch(link: Link, keys: Iterable[Key]) -> dict[Key, StoredText | AdtError]:
    """Read many texts in few round trips."""
    ops = {key: conditional_read(link, key) for key in keys}
    results = await link.executor.batch(ops.values())
    return {key: remember(link, key, results.get(op)) for key, op in ops.items()}


async def read_source(
    link: Link, ref: ObjectRef, part: str, wanted: Wanted, *, fresh: bool
) -> Source:
    """Read one part, and find out whether it has a draft. The caller's baseline stays as it is."""
    if wanted not in {"active", "inactive", "auto"}:
        raise InvalidInput(f"The version is active, inactive or auto, not {wanted!r}.")
    keys: list[Key] = [(ref, part, "inactive"), (ref, part, "active")]
    cached = [None if fresh else link.memory.texts.get(key) for key in keys]
    if fresh:
        for key in keys:
            link.memory.texts.pop(key, None)
    if cached[0] and cached[0] == cached[1]:
        # There was no draft. While the newest version stays the same, so does the active one.
        newest = (await fetch(link, keys[:1]))[keys[0]]
        active = newest if newest is cached[0] else (await fetch(link, keys[1:]))[keys[1]]
    else:
        newest, active = (await fetch(link, keys)).values()

    if isinstance(newest, AdtError) or (not newest.text and part == MAIN):
        await _explain_absence(link, ref, part, newest)
    if isinstance(newest, AdtError):
        raise newest
    if isinstance(active, AdtError) and not isinstance(active, NotFound):
        raise active
    has_draft = isinstance(active, AdtError) or active.text != newest.text
    if has_draft and wanted == "active" and isinstance(active, StoredText) and active.text:
        chosen, version = active, keys[1][2]
    else:
        chosen, version = newest, keys[0 if has_draft else 1][2]
    return Source(
        ref=ref,
        part=part,
        text=chosen.text,
        version=version,
        has_draft=has_draft,
        from_cache=any(chosen is known for known in cached),
    )


async def _explain_absence(
    link: Link, ref: ObjectRef, part: str, outcome: StoredText | AdtError
) -> None:
    """An empty text can stand for a deleted object, and a missing include for a missing class."""
    if isinstance(outcome, NotFound):
        link.memory.resolved.pop((ref.type.name, ref.name), None)
    if isinstance(outcome, StoredText) or (isinstance(outcome, NotFound) and part != MAIN):
        await link.executor.run(read_info(ref))
        if isinstance(outcome, NotFound):
            raise NotFound(f"{ref} has no {part} include.", hint="Writing to it creates it.")
