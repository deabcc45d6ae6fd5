"""Reading in another language, which takes a logon of its own."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from attrs import evolve

from adt_core._context.base import ServiceContext
from adt_core._context.memory import Memory
from adt_core.errors import InvalidInput, NotAuthorized, NotFound, UnexpectedReply, Unsupported
from adt_core.ops import system
from adt_core.ops.locks import keep_alive
from adt_core.wire.operation import Effect


def language_code(language: str) -> str:
    """A checked code of two characters, in upper case."""
    code = language.strip().upper()
    if not re.fullmatch("[A-Z0-9]{2}", code):
        raise InvalidInput(f"{language[:20]!r} is no language code.", hint="Give a code like DE.")
    return code


@asynccontextmanager
async def reading_in(ctx: ServiceContext, language: str) -> AsyncIterator[ServiceContext]:
    """A context whose reads neither fill the caller's caches nor become the base of a change."""
    code = language_code(language)
    if code == ctx.config.language:
        yield evolve(ctx, executor=ctx.executor.limited_to(Effect.READ))
        return
    memory = Memory(release=ctx.memory.release)
    async with ctx.executor.separate_logon(code) as executor:
        served = ""
        await executor.run(keep_alive())  # A failed logon must not pass for a missing endpoint.
        with suppress(NotFound, NotAuthorized, UnexpectedReply, Unsupported):
            served = (await executor.run(system.identity())).language.upper()
        if served not in {"", code}:
            raise Unsupported(
                f"SAP has logged on in {served} in place of {code}.",
                hint=f"{code} may not be installed on {ctx.config.name}: see transaction SMLT.",
            )
        try:
            yield evolve(
                ctx,
                config=evolve(ctx.config, language=code),
                executor=executor,
                memory=memory,
                baselines=ctx.baselines.unrecorded(),
            )
        finally:
            await memory.run_close_hooks()
            await memory.stop()
