"""Reading source through the cache, which SAP confirms on every read."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain
from typing import Literal

from attrs import frozen

from adt_core._context.base import ServiceContext
from adt_core.abap.text import is_template, source_hash
from adt_core.errors import AdtError, InvalidInput, NoSourceYet, NotFound
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN
from adt_core.ops.content import read_content
from adt_core.ops.metadata import read_info
from adt_core.ops.source import StoredText, Version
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

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @property
    def line_count(self) -> int:
        return len(self.lines)

    @property
    def has_code(self) -> bool:
        """Whether it holds more than SAP's template for an include. A user's comments count."""
        return not is_template(self.text)


def check_version(wanted: Wanted) -> None:
    if wanted not in {"active", "inactive", "auto"}:
        raise InvalidInput(f"The version is active, inactive or auto, not {wanted!r}.")


def conditional_read(ctx: ServiceContext, key: Key) -> Operation[StoredText]:
    return read_content(*key, known=ctx.memory.texts.get(key))


def remember(
    ctx: ServiceContext, key: Key, outcome: StoredText | AdtError
) -> StoredText | AdtError:
    """Bring the cache in line with the outcome of a read. A class without source is empty."""
    if isinstance(outcome, StoredText):
        if ctx.config.cache:
            ctx.memory.keep(*key, outcome)
        return outcome
    ctx.memory.texts.pop(key, None)
    return StoredText("") if isinstance(outcome, NoSourceYet) else outcome


def newest(
    ctx: ServiceContext, ref: ObjectRef, part: str, outcome: StoredText | AdtError
) -> StoredText | None:
    """The result of a read of the newest version; None for an include that does not exist."""
    outcome = remember(ctx, (ref, part, "inactive"), outcome)
    if isinstance(outcome, StoredText):
        return outcome
    if isinstance(outcome, NotFound) and part in ref.type.includes:
        return None
    raise outcome


def newest_text(
    ctx: ServiceContext, ref: ObjectRef, part: str, outcome: StoredText | AdtError
) -> str:
    stored = newest(ctx, ref, part, outcome)
    return stored.text if stored else ""


async def fetch(ctx: ServiceContext, keys: Iterable[Key]) -> dict[Key, StoredText | AdtError]:
    """Read many texts in few round trips."""
    read = await ctx.executor.run_each({key: conditional_read(ctx, key) for key in keys})
    return {key: remember(ctx, key, outcome) for key, outcome in read.items()}


async def fetch_existing(
    ctx: ServiceContext, keys: Iterable[Key], absent: tuple[type[AdtError], ...] = (NotFound,)
) -> dict[Key, str]:
    """Read many texts. One whose read fails as `absent` is left out. Any other error is raised."""
    texts = {}
    for key, outcome in (await fetch(ctx, keys)).items():
        if isinstance(outcome, StoredText):
            texts[key] = outcome.text
        elif not isinstance(outcome, absent):
            raise outcome
    return texts


async def read_source(
    ctx: ServiceContext, ref: ObjectRef, part: str, wanted: Wanted, *, fresh: bool = False
) -> Source:
    """Read one part, and find out whether it has a draft. The caller's baseline stays as it is."""
    found = await read_parts(ctx, [(ref, part)], wanted, fresh=fresh)
    if not found:
        await ctx.executor.run(read_info(ref))
        raise NotFound(f"{ref} has no {part} include.", hint="Writing to it creates it.")
    return found[0]


async def read_parts(
    ctx: ServiceContext,
    parts: Sequence[tuple[ObjectRef, str]],
    wanted: Wanted,
    *,
    fresh: bool = False,
) -> list[Source]:
    """Like `read_source`, for many parts. Includes that do not exist are left out."""
    check_version(wanted)
    pairs: list[tuple[Key, Key]] = [((*part, "inactive"), (*part, "active")) for part in parts]
    if fresh:
        for key in chain(*pairs):
            ctx.memory.texts.pop(key, None)
    cached = {key: ctx.memory.texts.get(key) for key in chain(*pairs)}
    # Where there was no draft, the active version stays the same as long as the newest does.
    settled = {old: new for new, old in pairs if cached[new] and cached[new] == cached[old]}
    texts = await fetch(ctx, (key for key in cached if key not in settled))
    texts |= {old: texts[new] for old, new in settled.items() if texts[new] is cached[new]}
    if moved := [key for key in settled if key not in texts]:
        texts |= await fetch(ctx, moved)

    never_active = await _never_activated(
        ctx, (new[0] for new, old in pairs if new[1] == MAIN and _is_twice(texts[new], texts[old]))
    )
    found = []
    for new, old in pairs:
        ref, part, _ = new
        newest, active = texts[new], texts[old]
        if isinstance(newest, NotFound):
            ctx.memory.resolved.pop((ref.type.name, ref.name), None)
            if part != MAIN:
                continue
        if isinstance(newest, AdtError):
            raise newest
        if not newest.text and part == MAIN:  # A deleted CDS source reads as empty.
            await ctx.executor.run(read_info(ref))
        chosen, version, has_draft = _choose(newest, active, wanted)
        if ref in never_active and part == MAIN:
            version, has_draft = "inactive", True
        from_cache = chosen is cached[new] or chosen is cached[old]
        found.append(
            Source(
                ref=ref,
                part=part,
                text=chosen.text,
                version=version,
                has_draft=has_draft,
                from_cache=from_cache,
            )
        )
    return found


def _is_twice(newest: StoredText | AdtError, active: StoredText | AdtError) -> bool:
    """Whether the active and the newest text may both be the draft.

    Where there is no active version, SAP sends the draft in its place.
    """
    return isinstance(active, StoredText) and active == newest and active.may_be_draft


async def _never_activated(ctx: ServiceContext, refs: Iterable[ObjectRef]) -> set[ObjectRef]:
    lookups = {ref: read_info(ref) for ref in refs}
    results = await ctx.executor.batch(lookups.values())
    return {ref for ref, op in lookups.items() if MAIN in results[op].drafts}


def _choose(
    newest: StoredText, active: StoredText | AdtError, wanted: Wanted
) -> tuple[StoredText, Version, bool]:
    """The text to give, its version, and whether there is a draft."""
    if isinstance(active, NotFound):
        return newest, "inactive", True
    if isinstance(active, AdtError):
        raise active
    if active.text == newest.text:
        return newest, "active", False
    if wanted == "active" and active.text:
        return active, "active", True
    return newest, "inactive", True
