"""The ABAP Test Cockpit: variants, runs and worklists."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Literal
from urllib.parse import quote

from attrs import evolve, frozen

from adt_core.errors import UnexpectedReply
from adt_core.objects.refs import ADT, ObjectRef, locate
from adt_core.objects.types import MAIN
from adt_core.ops.unit import object_sets
from adt_core.ops.where_used import member_in
from adt_core.wire import xml
from adt_core.wire.http import VENDOR, Response, get, post
from adt_core.wire.operation import Effect, Operation

MAX_VARIANTS = 5000
# The verdict needs every finding, so SAP's limit on their number is set very high.
_MAX_VERDICTS = 100_000
_ATC = f"{ADT}/atc"
_XML = "application/xml"
_WORKLIST_ID = re.compile(r"[0-9A-Za-z]{32}")
_RUN_LOCATION = re.compile(rf"(?:https?://[^/]+)?{_ATC}/runs/([0-9A-Za-z_-]+)(?:\?.*)?")
_STATISTICS = re.compile(r"[0-9]{1,9}(?:,[0-9]{1,9})*")
_FIX_KINDS = ("automatic", "manual", "pseudo")
_DONE = {"finished", "completed"}
_ENDED_BADLY = re.compile("fail|error|abort|cancel|terminat")

Key = tuple[str, str]
"""An object as the transport system knows it, such as `("FUGR", "ZORDER_API")`."""


@frozen
class CheckVariant:
    """A named selection of checks."""

    name: str
    description: str = ""


@frozen(kw_only=True)
class AtcFinding:
    """One finding of an ATC run."""

    priority: int
    """1 is an error, 2 a warning, and higher ones are information."""
    check: str
    """The check's title."""
    check_id: str
    message: str
    message_id: str
    object_type: str
    object_name: str
    """With `object_type`, the checked object. For a function module that is its group."""
    ref: ObjectRef | None
    """What holds the line. None for a type that the SDK cannot open."""
    part: str
    line: int | None
    column: int | None
    """Both count from 1."""
    uri: str
    """SAP's own URI of the place."""
    quickfix_info: str
    """SAP's opaque key for the finding's quick fixes."""
    quickfixes: tuple[str, ...]
    """Which of `automatic`, `manual` and `pseudo` (a pseudo comment) SAP offers."""

    @property
    def has_quickfix(self) -> bool:
        return bool(self.quickfixes)

    @property
    def place(self) -> str:
        """Such as `CLAS ZCL_ORDER, line 12`."""
        source = self.ref.label(self.part) if self.ref else f"{self.object_type} {self.object_name}"
        return f"{source}, line {self.line}" if self.line else source


@frozen
class RunInfos:
    """What SAP says about a run beside its findings."""

    statistics: Counter[int] | None = None
    """Findings by priority, as SAP counts them. The worklist can have far fewer."""
    failures: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()

    def __add__(self, other: "RunInfos") -> "RunInfos":
        return RunInfos(None, self.failures + other.failures, self.remarks + other.remarks)


@frozen
class StartedRun:
    """The reply to a run. With `run_id`, SAP goes on in the background."""

    infos: RunInfos = RunInfos()
    run_id: str | None = None


@frozen
class RunStatus:
    """The state of a background run. `text` is SAP's wording."""

    state: Literal["running", "finished", "failed"]
    text: str
    infos: RunInfos = RunInfos()


@frozen(kw_only=True)
class Worklist:
    """The result of a run. Listed objects were checked; clean ones may be missing from it."""

    objects: tuple[Key, ...]
    findings: tuple[AtcFinding, ...]
    is_complete: bool
    infos: RunInfos

    def __add__(self, other: "Worklist") -> "Worklist":
        """Join two results. A finding in an include can be in both, and is kept once."""
        known = {(each.uri, each.check_id, each.message) for each in self.findings}
        new = (x for x in other.findings if (x.uri, x.check_id, x.message) not in known)
        return Worklist(
            objects=self.objects + other.objects,
            findings=(*self.findings, *new),
            is_complete=self.is_complete and other.is_complete,
            infos=self.infos + other.infos,
        )


def object_uri(key: Key) -> str:
    return f"{_ATC}/objects/R3TR/{key[0]}/{quote(key[1], safe='')}"


def system_variant() -> Operation[str]:
    accept = f"{_XML}, application/vnd.sap.atc.customizing-v1+xml"
    return Operation(get(f"{_ATC}/customizing", accept=accept), decode_customizing, Effect.READ)


def decode_customizing(response: Response) -> str:
    """Empty if the system names no variant."""
    rows = xml.parse(response.body, "customizing").children("properties/property")
    return next((row["value"].strip() for row in rows if row["name"] == "systemCheckVariant"), "")


def variants(pattern: str = "*") -> Operation[list[CheckVariant]]:
    request = get(
        f"{_ATC}/variants",
        {"name": pattern, "maxItemCount": str(MAX_VARIANTS)},
        accept=f"{VENDOR}nameditems.v1+xml, {_XML}",
    )
    return Operation(request, decode_variants, Effect.READ)


def decode_variants(response: Response) -> list[CheckVariant]:
    rows = xml.parse(response.body, "namedItemList").children("namedItem")
    found = {row.text("name").strip(): row.text("description").strip() for row in rows}
    return [CheckVariant(name, description) for name, description in found.items() if name]


def create_worklist(variant: str) -> Operation[str]:
    request = post(f"{_ATC}/worklists", {"checkVariant": variant}, accept="text/plain")
    return Operation(request, decode_worklist_id, Effect.READ)


def decode_worklist_id(response: Response) -> str:
    """The validated id. SAP would accept anything as a run's worklist, and check nothing."""
    if not _WORKLIST_ID.fullmatch(key := response.text.strip()):
        raise UnexpectedReply(f"SAP answered with {key[:60]!r} in place of an ATC worklist's id.")
    return key


def run(worklist_id: str, uris: Iterable[str], *, background: bool) -> Operation[StartedRun]:
    root = xml.element(
        "atc:run",
        {"xmlns:atc": f"{xml.SAP}adt/atc", **xml.ADTCORE, "maximumVerdicts": str(_MAX_VERDICTS)},
        object_sets(uris, "objectSets"),
    )
    request = post(
        f"{_ATC}/runs",
        {"worklistId": worklist_id, "clientWait": "false" if background else None},
        body=root.document(),
        content_type=_XML,
        accept=_XML,
        slow=True,
        once=True,
    )
    return Operation(request, decode_run, Effect.READ)


def decode_run(response: Response) -> StartedRun:
    """Read the reply to a run. Its status tells whether SAP waited, whatever was asked."""
    if response.status == 200:
        return StartedRun(_infos(xml.parse(response.body, "worklistRun")))
    location = response.headers.get("location", "")
    if not (found := _RUN_LOCATION.fullmatch(location)):
        raise UnexpectedReply(
            f"SAP answered an ATC run with HTTP {response.status}, and names no run to follow."
        )
    return StartedRun(run_id=found[1])


def run_status(run_id: str) -> Operation[RunStatus]:
    accept = f"application/vnd.sap.atc.run.v1+xml, {VENDOR}backgroundrun.v1+xml"
    request = get(f"{_ATC}/runs/{run_id}", accept=accept)
    return Operation(request, decode_run_status, Effect.READ)


def decode_run_status(response: Response) -> RunStatus:
    """Reads both shapes: the general background run, and ATC's own with its phases."""
    root = xml.parse(response.body, "run")
    if not (status := root["status"].lower()):
        raise UnexpectedReply("SAP gives no status for the ATC run.")
    text = root.child("progress")["description"] or root["status"]
    if status in _DONE:
        phases = (
            x for x in root.children("phases/phase") if _ENDED_BADLY.search(x["status"].lower())
        )
        failed = [f"{phase['title']}: {phase['status']}" for phase in phases]
        infos = _infos(root)
        return RunStatus("finished", text, evolve(infos, failures=(*infos.failures, *failed)))
    if status == "not created" or _ENDED_BADLY.search(status):
        return RunStatus("failed", ": ".join(dict.fromkeys([root["status"], text])))
    return RunStatus("running", text)


def worklist(worklist_id: str, *, exempted: bool = False) -> Operation[Worklist]:
    request = get(
        f"{_ATC}/worklists/{worklist_id}",
        {"includeExemptedFindings": str(exempted).lower()},
        accept="application/atc.worklist.v1+xml",
    )
    return Operation(evolve(request, slow=True), decode_worklist, Effect.READ)


def decode_worklist(response: Response) -> Worklist:
    root = xml.parse(response.body, "worklist")
    objects = [
        ((node["adtcore:type"].partition("/")[0].upper(), node["adtcore:name"].upper()), node)
        for node in root.children("objects/object")
    ]
    return Worklist(
        objects=tuple(key for key, _ in objects),
        findings=tuple(
            _finding(key, row) for key, node in objects for row in node.children("findings/finding")
        ),
        is_complete=root["objectSetIsComplete"] != "false",
        infos=_infos(root),
    )


def _finding(owner: Key, node: xml.Node) -> AtcFinding:
    """An unreadable priority counts as 1, so that it cannot pass for success."""
    uri, priority = node["location"], node["priority"].strip()
    at = locate(uri)
    # A line that counts from a member is no line of the source until that member is found.
    line = None if member_in(uri) else at.line or None
    return AtcFinding(
        priority=int(priority) if re.fullmatch("[1-9]", priority) else 1,
        check=node["checkTitle"].strip(),
        check_id=node["checkId"],
        message=node["messageTitle"].strip(),
        message_id=node["messageId"],
        object_type=owner[0],
        object_name=owner[1],
        ref=at.ref,
        part=at.part if at.ref else MAIN,
        line=line,
        column=(at.column or 0) + 1 if line else None,
        uri=uri,
        quickfix_info=node["quickfixInfo"],
        quickfixes=tuple(kind for kind in _FIX_KINDS if node.child("quickfixes")[kind] == "true"),
    )


def _infos(root: xml.Node) -> RunInfos:
    statistics, failures, remarks = None, [], []
    for node in root.descendants("info"):
        kind, text = node.text("type").strip(), node.text("description").strip()
        if kind == "FINDING_STATS" and _STATISTICS.fullmatch(text):
            statistics = Counter(dict(enumerate(map(int, text.split(",")), 1)))
        elif _ENDED_BADLY.search(kind.lower()):
            failures.append(text or kind)
        else:
            remarks.append(f"{kind}: {text}")
    return RunInfos(statistics, tuple(failures), tuple(remarks))
