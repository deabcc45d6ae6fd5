"""Which variant runs. For a name that it does not know, SAP silently runs DEFAULT."""

import difflib
from fnmatch import fnmatchcase

from attrs import frozen

from adt_core._context.base import ServiceContext
from adt_core.errors import AdtError, InvalidInput, MediaTypeRefused, NotFound, Unsupported
from adt_core.ops import atc
from adt_core.ops.atc import CheckVariant

_FALLBACK = "DEFAULT"
_NO_LIST = (NotFound, Unsupported, MediaTypeRefused)


@frozen(kw_only=True)
class CheckVariants:
    """The check variants of a system. Some systems list none, although they have some."""

    system_variant: str | None
    """The one that runs by default. None if the system names none."""
    variants: tuple[CheckVariant, ...]
    truncated: bool = False
    """SAP's list was cut, so a narrower pattern may find more."""


@frozen
class VariantChoice:
    """The variant for a run. `problem` says why SAP may run another one."""

    name: str
    is_system_variant: bool
    problem: str | None = None
    note: str | None = None


async def read(ctx: ServiceContext, pattern: str = "*") -> CheckVariants:
    pattern = pattern.strip().upper() or "*"
    setting, listing = atc.system_variant(), atc.variants(pattern)
    results = await ctx.executor.batch([setting, listing])
    outcome = results.get(listing)
    if isinstance(outcome, AdtError) and not isinstance(outcome, _NO_LIST):
        raise outcome
    rows = [] if isinstance(outcome, AdtError) else outcome
    # Discovery does not announce the `name` parameter, so a release may ignore it.
    matching = (row for row in rows if fnmatchcase(row.name.upper(), pattern))
    return CheckVariants(
        system_variant=results[setting] or None,
        variants=tuple(sorted(matching, key=lambda row: row.name)),
        truncated=len(rows) >= atc.MAX_VARIANTS,
    )


async def choose(ctx: ServiceContext, asked: str | None) -> VariantChoice:
    if not (wanted := (asked or "").strip().upper()):
        if name := await ctx.executor.run(atc.system_variant()):
            return VariantChoice(name, is_system_variant=True)
        note = f"The system names no check variant, so {_FALLBACK} ran."
        return VariantChoice(_FALLBACK, is_system_variant=False, note=note)
    known = await read(ctx)
    rows = known.variants
    if known.truncated:
        rows += (await read(ctx, wanted)).variants
    names = {name.upper(): name for name in (known.system_variant, *(x.name for x in rows)) if name}
    if wanted in names:
        return VariantChoice(names[wanted], names[wanted] == known.system_variant)
    if not rows:
        problem = (
            f"SAP lists no variants, so {wanted} is unconfirmed: if it is unknown, DEFAULT ran."
        )
        return VariantChoice(
            wanted, is_system_variant=False, problem=None if wanted == _FALLBACK else problem
        )
    nearest = difflib.get_close_matches(wanted, names, n=5, cutoff=0)
    raise InvalidInput(
        f"The system has no check variant {wanted[:60]!r}; SAP would run {_FALLBACK} in its place.",
        hint=f"The nearest names: {', '.join(names[name] for name in nearest)}.",
    )
