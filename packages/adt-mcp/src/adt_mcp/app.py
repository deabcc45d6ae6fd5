"""From a tool call to its reply, for the MCP server and the command line alike."""

import asyncio
from collections.abc import Mapping
from functools import cached_property, partial

from attrs import define, evolve
from structlog.contextvars import bound_contextvars

from adt_core import (
    AdtError,
    Client,
    Config,
    Decision,
    Policy,
    Proposal,
    connect,
    log,
    provisional_reads,
)
from adt_core.errors import ConfigError, InvalidInput, SapError
from adt_mcp import coerce, review, schema
from adt_mcp.catalog import Catalog, all_actions
from adt_mcp.declare import Action, Runnable
from adt_mcp.jobs import Job, Jobs, Listener
from adt_mcp.paging import Pager
from adt_mcp.plugins import load_plugins
from adt_mcp.reply import Reply
from adt_mcp.reports import report_crash
from adt_mcp.settings import Settings

_GRACE = 10


@define(slots=False)
class Call:
    """What an action works with."""

    app: "App"
    action: Action
    listener: Listener | None
    _system: str | None
    _answer: review.Answer | None

    @cached_property
    def sap(self) -> Client:
        """The client of the chosen system, limited to what the action declares that it needs."""
        return self.on(self._system)

    def on(self, system: str | None) -> Client:
        """Like `sap`, for another system."""
        action, client = self.action, self.app.client(system)

        async def reviewer(proposal: Proposal) -> Decision:
            return review.decide(
                proposal, self._answer, only_human=client.config.review == "always"
            )

        return client.limited_to(action.needs, may=action.may, action=action.id).reviewed_by(
            reviewer
        )


class App:
    """The systems, actions, jobs and pages of one caller.

    With a faulty configuration it still starts, and each call answers with the fault.
    """

    def __init__(self, config: Config | ConfigError, settings: Settings) -> None:
        self._config = config
        self._settings = settings
        self._clients: dict[str, Client] = {}
        systems = config.systems if isinstance(config, Config) else {}
        self._names = list(systems)
        self._policies = [system.policy for system in systems.values()] or [Policy()]
        added = load_plugins(config.plugins if isinstance(config, Config) else (), all_actions())
        self.catalog = Catalog(self._policies, core_only=settings.core_only, added=added)
        self.jobs = Jobs(settings.patience)
        self.pager = Pager()

    @property
    def config(self) -> Config:
        if isinstance(self._config, ConfigError):
            raise self._config.with_traceback(None)
        return self._config

    def client(self, name: str | None) -> Client:
        system = self.config.system(name)
        if system.name not in self._clients:
            self._clients[system.name] = connect(system, storage=self.config.storage)
        return self._clients[system.name]

    def tools(self) -> list[schema.Json]:
        offered = self.catalog.offered.items()
        return [
            schema.describe_tool(tool, actions, self._names, self._settings)
            for tool, actions in offered
        ]

    async def call(
        self,
        tool: str,
        arguments: Mapping[str, object],
        listener: Listener | None = None,
        *,
        can_ask: bool = False,
        answer: review.Answer | None = None,
    ) -> Reply:
        """Run one call. Every failure comes back as a reply.

        If the caller `can_ask` a person, a reply may have a `proposal`, and the call is repeated
        with the person's `answer`. The model's own answer then does not count.
        """
        try:
            action, given = self.catalog.select(tool, arguments)
            with bound_contextvars(tool=action.id):
                try:
                    return await self._call(
                        action, given, listener, answer if can_ask else _answer_in(given)
                    )
                except review.ReviewNeeded as needed:
                    if not can_ask:
                        return needed.reply()
                    text = "Nothing was changed: the call needs a review. Repeat it."
                    return Reply(text, ok=False, proposal=None if action.local else needed.proposal)
        except AdtError as error:
            return _failure(error)
        except Exception as error:  # noqa: BLE001 - The server must outlive a fault in one action.
            log.exception("action failed", tool=tool)
            text = f"Internal error in adt-mcp ({type(error).__name__}); its log has the details."
            text += await report_crash(self, error, tool, arguments)
            return _failure(AdtError(text, hint="Check the object's state before you go on."))

    async def close(self) -> None:
        await self.jobs.close(_GRACE)
        closing = [asyncio.create_task(client.close()) for client in self._clients.values()]
        if closing:
            await asyncio.wait(closing, timeout=_GRACE)

    async def _call(
        self,
        action: Action,
        given: Mapping[str, object],
        listener: Listener | None,
        answer: review.Answer | None,
    ) -> Reply:
        common = {k: v for k in ("system", "page") if not coerce.is_blank(v := given.get(k))}
        page = coerce.convert(common.get("page", 1), int, "page") or 1
        call = Call(
            self, action, listener, coerce.convert(common.get("system", ""), str, "system"), answer
        )
        if action.local and all(policy.denies(action.id) for policy in self._policies):
            self._policies[0].check_action(action.id)
        system = None if action.local else call.sap.config.name  # Refuses what is not permitted.
        runnable: Runnable = coerce.build(action.cls, given, action.id)
        key = (system, repr(runnable))
        if page != 1:
            return self.pager.page(key, page)
        if action.local:
            reply = await runnable.run(call)
        else:
            job = Job(action.id, key, action.changes)
            reply = await self.jobs.run(job, partial(_run, runnable, call), listener)
        if action.changes:
            self.pager.outdate()
        if ignored := self.catalog.unused(action, given):
            reply = evolve(
                reply, remark=f"[Ignored, as {action.id} does not take them: {', '.join(ignored)}.]"
            )
        return self.pager.open(key, reply) if self._settings.paged else reply


def _answer_in(given: Mapping[str, object]) -> review.Answer | None:
    if coerce.is_blank(token := given.get("reviewtoken")):
        return None
    if coerce.is_blank(given.get("accept")):
        raise InvalidInput("reviewToken needs accept: the numbers that the user accepted.")
    accepted = coerce.convert(given["accept"], list[int], "accept")
    return review.Answer(
        coerce.convert(token, str, "reviewToken").strip(), Decision(accepted), is_human=False
    )


async def _run(runnable: Runnable, call: Call) -> Reply:
    """What the model is never shown must not become the base of its next change."""
    with provisional_reads() as confirm:
        return evolve(await runnable.run(call), delivered=confirm)


def _failure(error: AdtError) -> Reply:
    data: dict[str, object] = {
        "error": type(error).__name__,
        "message": error.message,
        "hint": error.hint,
    }
    if isinstance(error, SapError):
        data |= {"status": error.status, "sapType": error.type, "t100": str(error.key or "")}
    return Reply(str(error), data, ok=False)
