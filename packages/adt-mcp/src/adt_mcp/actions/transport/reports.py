"""SAPTransport: where a request is, what it changes, and whether it is ready for release."""

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from attrs import evolve

from adt_core import Effect
from adt_core.errors import AdtError, Refused
from adt_mcp import tools
from adt_mcp.actions.transport.requests import EXAMPLE, STATUSES, OfRequest
from adt_mcp.declare import Call, action, arg
from adt_mcp.render import first
from adt_mcp.reply import Reply

if TYPE_CHECKING:
    from adt_core.services.transports import QueueReport

_CALM = {"passed", "not applicable"}
_MAX_REASONS = 20


@action(tools.TRANSPORT, "queue", needs=Effect.READ, may=Effect.DATA, example=EXAMPLE)
class Queue(OfRequest):
    """Import state.

    Reads the transport tables of each system, which needs SAP_ALLOW_DATA_PREVIEW there. A system
    that cannot be read is reported. The call fails only if none knows the request.
    """

    systems: list[str] | None = arg("", default=None, more="Default: all.")

    async def run(self, call: Call) -> Reply:
        from adt_core.services.transports import SystemView, queue

        config = call.server.config
        clients, denied = [], []
        for name in dict.fromkeys(config.system(x).name for x in self.systems or config.systems):
            try:
                clients.append(call.on(name))
            except Refused as refusal:
                denied.append(SystemView(system=name, problem=refusal.message))
        report = await queue(clients, self.id)
        report = evolve(report, systems=(*report.systems, *denied))
        return Reply("\n".join(_queue_lines(report)), report, report.is_known)


def _queue_lines(report: "QueueReport") -> Iterator[str]:
    if report.asked != report.number:
        yield f"{report.asked} is a task of {report.number}."
    if not report.is_known:
        yield f"No system that could be read knows {report.number}."
    elif not report.stages:
        yield f"No export or import of {report.number} is logged in the systems that were read."
    for x in report.stages:
        where = f"{x.target} client {x.client}" if x.client else x.target
        doubt = "; no end is logged, so it may still run" if x.is_open_ended else ""
        yield f"{where}: {x.state} (return code {x.return_code}, {x.time} UTC{doubt})"
    for view in report.systems:
        if view.problem:
            yield f"System {view.system} was NOT READ; imports may be missing: {view.problem}"
        elif view.status:
            status = STATUSES.get(view.status, view.status)
            facts = f"{view.owner}, {status}, target {view.target or 'none'}"
            yield f"System {view.system} has {report.number} [{facts}] {view.description}"
        else:
            yield f"System {view.system} does not have the request."


@action(tools.TRANSPORT, "diff", needs=Effect.READ, example=EXAMPLE, listed="")
class Diff(OfRequest):
    """What a request changes.

    For each source, the request's last active version against the one before its first.
    """

    async def run(self, call: Call) -> Reply:
        found = await call.sap.transports.diff(self.id)
        changed = [each for each in found.parts if each.diff]
        added, removed = (sum(x.line_counts[side] for x in changed) for side in (0, 1))
        same = len(found.parts) - len(changed)
        head = (
            f"{found.number}: {len(changed)} source(s) changed (+{added} -{removed} lines),"
            f" {same} the same, {len(found.skipped)} not compared."
        )
        lines = [
            head,
            *(f"Not compared: {each}" for each in found.skipped),
            *found.notes,
            *(f"\n{each.ref.label(each.part)}\n{each.diff}" for each in changed),
        ]
        return Reply("\n".join(lines), found)


@action(tools.TRANSPORT, "gate", needs=Effect.READ, may=Effect.DATA, example=EXAMPLE)
class Gate(OfRequest):
    """Go/no-go: ATC, tests.

    Checks inactive objects, the route, dependencies, what a change set leaves behind, overtaking,
    syntax, ATC and harmless unit tests. A no-go fails the call. A check that could not run means
    no-go, except overtaking. Code without any test is a go that says NOT TESTED. It never releases.
    """

    target: str | None = arg(
        "", default=None, more="The configured system that will import it: look up its needs there."
    )
    variant: str | None = arg("", default=None, more="Of ATC. Default: the system's.")
    fail_on: int = arg("", default=2, more="This ATC priority and graver ones fail; 1 to 4.")
    allow_skipped: bool = arg(
        "", default=False, more="Go although some entries could not be judged."
    )
    allow_split: bool = arg(
        "", default=False, hidden=True, more="Go although parts of a change set stay behind."
    )
    require_tests: bool = arg("", default=False, more="No-go for code without any test.")

    async def run(self, call: Call) -> Reply:
        systems = []
        for name in call.server.config.systems:
            with suppress(AdtError):
                systems.append(call.on(name))
        report = await call.sap.transports.gate(
            self.id,
            variant=self.variant,
            fail_on=self.fail_on,
            allow_skipped=self.allow_skipped,
            allow_split=self.allow_split,
            require_tests=self.require_tests,
            target=call.on(self.target) if self.target else None,
            systems=systems,
        )
        verdict = f"{'GO' if report.go else 'NO-GO'} for {report.number}"
        doubts = [
            "NOT TESTED" if check.status == "not tested" else f"{check.name} NOT CHECKED"
            for check in reversed(report.checks)
            if check.status not in _CALM
        ]
        if report.go and doubts:
            verdict += f", but {' and '.join(doubts)}"
        lines = [f"{verdict}. Nothing was released."]
        for check in report.checks:
            status = check.status if check.status in _CALM else check.status.upper()
            lines.append(
                f"{check.name}: {status}" + (f" ({check.summary})" if check.summary else "")
            )
            lines += (f"  {each}" for each in first(check.reasons, _MAX_REASONS, "... {} more"))
        return Reply("\n".join([*lines, *report.notes]), report, report.go)
