"""From a tool call to its reply, for the MCP server and the command line alike."""

import copy
from collections.abc import Hashable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from attrs import evolve
from structlog.contextvars import bound_contextvars

from adt_core import (
    AdtError,
    Config,
    Decision,
    Grant,
    Policy,
    Proposal,
    SystemConfig,
    log,
    spelling,
)
from adt_core.errors import (
    ConfigError,
    InvalidInput,
    MediaTypeRefused,
    NotFound,
    SapError,
    ShortDump,
    UnexpectedReply,
)
from adt_mcp import _coerce, render, tools
from adt_mcp._dispatch import reference, review, schema, without_effect
from adt_mcp._dispatch.catalog import Catalog, all_actions
from adt_mcp._dispatch.clients import Clients
from adt_mcp._dispatch.jobs import Job, Jobs
from adt_mcp._dispatch.paging import Pager
from adt_mcp._dispatch.paths import without_own_paths
from adt_mcp._dispatch.pending import PendingReviews
from adt_mcp._dispatch.plugins import load_plugins
from adt_mcp._dispatch.reports import report_crash, reports_of
from adt_mcp._dispatch.settings import Settings
from adt_mcp._dispatch.spelling import SPELLING
from adt_mcp.declare import Action, Call, InLanguage, InSet, Listener, Runnable
from adt_mcp.reply import Reply

if TYPE_CHECKING:
    from adt_core import Client, Pool
    from adt_core.services.admin import Reports

_SHUTDOWN_TIMEOUT = 10
_MOST_OBJECTS = 500
_REPORTED_ERRORS = (MediaTypeRefused, ShortDump, UnexpectedReply)
"""Errors that cause a fault report, as our request or decoder may not suit the SAP release."""


class App:
    """The systems, actions, jobs and pages of one caller.

    With a faulty configuration it still starts, and each call answers with the fault.
    """

    def __init__(
        self,
        config: Config | ConfigError,
        settings: Settings,
        *,
        caller: str | None = None,
        pool: "Pool | None" = None,
        reviews: PendingReviews | None = None,
    ) -> None:
        self.caller = caller
        self.reviews = reviews or PendingReviews()
        self.jobs = Jobs(settings.job_after)
        self.pager = Pager()
        self._settings = settings
        self._clients = Clients(config, caller, pool)
        self._grant: Grant | None = None
        self._catalogs: dict[Grant | None, Catalog] = {None: self._new_catalog()}

    def within(self, grant: Grant) -> "App":
        """A view of this app that lists and does only what `grant` permits too."""
        view = copy.copy(self)
        view._grant = grant  # noqa: SLF001
        return view

    def reconfigure(self, config: Config, *, end_work: bool = False) -> None:
        """Use `config` for new calls. Running calls finish under the former one.

        With `end_work` they are cancelled, and all sessions end with their locks and debugging.
        """
        if end_work:
            self.jobs.cancel_all()
        self._clients.reconfigure(config, self.jobs.tasks, replace_all=end_work)
        self._catalogs.clear()
        self.pager.invalidate()

    @property
    def config(self) -> Config:
        config, grant = self._clients.config, self._grant
        if not grant:
            return config
        systems = {n: evolve(s, policy=grant.within(s.policy)) for n, s in config.systems.items()}
        return evolve(config, systems=systems)

    @property
    def catalog(self) -> Catalog:
        if self._grant not in self._catalogs:
            self._catalogs[self._grant] = self._new_catalog()
        return self._catalogs[self._grant]

    def client(self, name: str | None) -> "Client":
        client = self._clients.get(name)
        return client.granted(self._grant) if self._grant else client

    def tools(self) -> list[schema.Json]:
        offered, names = self.catalog.offered.items(), list(self._systems)
        has_files = not names or bool(self.config.storage.file_roots)
        if len(names) == 1 and self.config.default_name:
            names = []
        return [
            schema.describe_tool(tool, actions, names, self._settings, has_files=has_files)
            for tool, actions in offered
        ]

    def help(self, tool: str | None, action: str | None) -> str:
        return reference.help_text(self.catalog, tool, action)

    def read_call(self, tool: str, raw: Mapping[str, object]) -> tuple[Action, Runnable, str]:
        action, given = self._select(tool, raw)
        runnable = _coerce.build(action.cls, given, action.id)
        return action, runnable, self.catalog.remark(action, given)

    def reports(self) -> "Reports":
        return reports_of(self)

    def job_statuses(self) -> dict[str, str]:
        return {name: job.status for name, job in self.jobs.detached.items()}

    async def await_job(self, job_id: str, listener: Listener | None) -> Reply:
        return await self.jobs.wait(self.jobs.find(job_id), listener)

    async def cancel_job(self, job_id: str) -> Reply:
        return await self.jobs.cancel(self.jobs.find(job_id))

    def require_fully_read(self, source: Hashable) -> None:
        self.pager.require_fully_read(source)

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
        with spelling(SPELLING):
            reply = await self._reply(tool, arguments, listener, answer, can_ask=can_ask)
        if self.caller and not reply.ok:
            text, remark = (
                without_own_paths(each, self._clients.loaded) for each in (reply.text, reply.remark)
            )
            return evolve(reply, text=text, remark=remark)
        return reply

    async def close(self) -> None:
        await self.jobs.close(_SHUTDOWN_TIMEOUT)
        await self._clients.close(_SHUTDOWN_TIMEOUT)

    async def _reply(
        self,
        tool: str,
        arguments: Mapping[str, object],
        listener: Listener | None,
        answer: review.Answer | None,
        *,
        can_ask: bool,
    ) -> Reply:
        try:
            action, given = self._select(tool, arguments)
            with bound_contextvars(tool=action.id, objects=_objects_in(given)):
                try:
                    return await self._call(
                        action, given, listener, answer if can_ask else _answer_in(given)
                    )
                except InvalidInput as error:  # An ignored argument may be the missing one.
                    if remark := self.catalog.remark(action, given):
                        error.add_note(remark)
                    raise
                except review.ReviewNeeded as needed:
                    if not can_ask:
                        return needed.reply(self._submit(action, needed.proposal))
                    text = "Nothing was changed: the call needs a review. Repeat it."
                    return Reply(text, ok=False, proposal=None if action.local else needed.proposal)
        except AdtError as error:
            if isinstance(error, _REPORTED_ERRORS):
                await report_crash(self, error, partial(self._select, tool, arguments))
            return _failure(error)
        except Exception as error:  # noqa: BLE001 - The server must outlive a fault in one action.
            log.exception("action failed", tool=tool)
            text = f"Internal error in adt-mcp ({type(error).__name__}); its log has the details."
            text += await report_crash(self, error, partial(self._select, tool, arguments))
            return _failure(AdtError(text, hint="Check the object's state before you go on."))

    @property
    def is_one_shot(self) -> bool:
        return self._settings.one_shot

    @property
    def _systems(self) -> Mapping[str, SystemConfig]:
        return self.config.systems if isinstance(self._clients.loaded, Config) else {}

    @property
    def _policies(self) -> list[Policy]:
        return [system.policy for system in self._systems.values()] or [Policy()]

    def _select(self, tool: str, arguments: Mapping[str, object]) -> tuple[Action, dict[str, Any]]:
        return self.catalog.select(tool, arguments, strict=self._settings.strict)

    def _new_catalog(self) -> Catalog:
        plugins = self.config.plugins if self._systems else ()
        added = load_plugins(plugins, all_actions())
        return Catalog(self._policies, core_only=self._settings.core_only, added=added)

    def _submit(self, action: Action, proposal: Proposal) -> str | None:
        """Put a proposal on the admin page and return its link. None without an admin page."""
        if not self.reviews.url:
            return None
        return f"{self.reviews.url}/{self.reviews.submit(self.caller, action.id, proposal).id}"

    def _client_for(
        self, action: Action, reviewer: review.CallReviewer, system: str | None
    ) -> "Client":
        client = self.client(system)
        decide = partial(reviewer.decide, only_human=client.config.review == "always")
        limited = client.limited_to(action.needs, may=action.may, action=action.id)
        return limited.reviewed_by(decide)

    async def _call(
        self,
        action: Action,
        given: Mapping[str, object],
        listener: Listener | None,
        answer: review.Answer | None,
    ) -> Reply:
        common = {k: v for k in ("system", "page") if not _coerce.is_blank(v := given.get(k))}
        page = _coerce.convert(common.get("page", 1), int, "page") or 1
        chosen = _coerce.convert(common.get("system", ""), str, "system")
        reviewer = review.CallReviewer(self.reviews, self.caller, answer)
        call = Call(action, self, listener, chosen, partial(self._client_for, action, reviewer))
        if action.local and all(policy.denies(action.id) for policy in self._policies):
            self._policies[0].check_action(action.id)
        system = None if action.local else call.sap.config.name  # Raises if not permitted.
        runnable: Runnable = _coerce.build(action.cls, given, action.id)
        key = (system, repr(runnable))
        if page != 1:
            return self.pager.page(key, page)
        if action.local:
            reply = await reviewer.run(partial(runnable.run, call))
        else:
            job = Job(action.id, key, action.changes)
            work = partial(_run, runnable, call, reviewer, self._settings.format)
            reply = await self.jobs.run(job, work, listener)
        if action.changes:
            self.pager.invalidate()
        elif reply.reads and tools.WRITE in self.catalog.offered:
            digest = reply.reads.expected_hash
            reply = reply.noting(digest and f"To change these lines, pass expectedHash={digest}.")
        reply = reply.noting(self.catalog.remark(action, given).strip("[]"))
        reply = reply.noting(*without_effect.notes(action, runnable, reply))
        if self._settings.paged:
            return self.pager.open(key, reply)
        return reply.noting("--json has what is cut here." if reply.rest else "")


def _objects_in(given: Mapping[str, object]) -> list[str]:
    """The objects that the arguments name, for the audit line of a call that is refused early."""
    listed = given.get("objects")
    found = []
    for item in [given, *(listed[:_MOST_OBJECTS] if isinstance(listed, list) else ())]:
        fields = item if isinstance(item, Mapping) else {"name": item}
        name = fields.get("name") or fields.get("table") or fields.get("id")
        if isinstance(name, str) and name.strip():
            words = (word for word in (fields.get("type"), name) if isinstance(word, str))
            found.append(" ".join(word.strip().upper()[:120] for word in words).strip())
    return found


def _answer_in(given: Mapping[str, object]) -> review.Answer | None:
    """The review decision that the model passed as `reviewToken` and `accept`, if any."""
    if _coerce.is_blank(token := given.get("reviewtoken")):
        return None
    if _coerce.is_blank(given.get("accept")):
        raise InvalidInput("reviewToken needs accept: the numbers that the user accepted.")
    accepted = _coerce.convert(given["accept"], list[int], "accept")
    decision = Decision(accepted, by="the caller, with the review token")
    return review.Answer(
        _coerce.convert(token, str, "reviewToken").strip(), decision, is_human=False
    )


async def _run(runnable: Runnable, call: Call, reviewer: review.CallReviewer, form: str) -> Reply:
    """Run an action. Its reads count as seen by the model only once the reply is delivered."""
    from adt_core import revocable_reads

    async def answer() -> Reply:
        name = runnable.change_set if isinstance(runnable, InSet) else None
        if isinstance(runnable, InLanguage) and runnable.language:
            async with call.sap.in_language(runnable.language) as view:
                reply = await runnable.run(call.through(lambda _: view))
        else:
            joined = call.through(lambda x: x.in_change_set(name)) if name else call
            reply = await runnable.run(joined)
        wants_json = (getattr(runnable, "format", None) or form) == "json"
        return reply.as_json if wants_json and reply.as_json else reply

    with revocable_reads(deferred=True) as reads, render.keeping_cuts():
        return evolve(render.with_rest(await reviewer.run(answer)), reads=reads)


def _failure(error: AdtError) -> Reply:
    if error.hint == NotFound.hint:
        error.hint = "Check the type and the name, or look for it with SAPSearch."
    data: dict[str, object] = {
        "error": type(error).__name__,
        "message": error.message,
        "hint": error.hint,
    }
    if isinstance(error, SapError):
        data |= {"status": error.status, "sapType": error.type, "t100": str(error.key or "")}
    return Reply(str(error), data, ok=False, error=error)
