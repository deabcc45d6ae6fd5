"""SAPDiagnose: short dumps."""

from typing import TYPE_CHECKING, Any, Literal

from adt_core import Effect
from adt_mcp import tools
from adt_mcp.actions._places import place, position, utc
from adt_mcp.actions._shaped import Shaped
from adt_mcp.declare import Call, action, arg
from adt_mcp.render import filled, with_notes
from adt_mcp.reply import Reply

if TYPE_CHECKING:
    from adt_core.services.dumps import Dump, DumpEntry, DumpFamilies, DumpList

_USERS = 5


@action(
    tools.DIAGNOSE,
    "dumps",
    needs=Effect.READ,
    may=Effect.DATA,
    example={"user": "DEVELOPER"},
    listed="List, or read one by id",
)
class Dumps(Shaped):
    """List short dumps (ST22), or read one by id.

    The list is of all users, newest first, and its filters take * as wildcard.
    analysis=families counts the dumps by runtime error and program, each with its latest id.
    SAP lists today and the seven days before; 7.50 about 24 hours. ST22 may have older ones.
    The values of variables are business data: chapters=["variables"] needs SAP_ALLOW_DATA_PREVIEW.
    So do the short text and the error analysis, of all errors that may quote a value.
    """

    id: str | None = arg("", default=None, more="From the list, exactly as written there.")
    user: str | None = arg("", default=None, more="Only this user's dumps.")
    name: str | None = arg("", default=None, more="The program, class or function group.")
    error_type: str | None = arg("", default=None, more="The runtime error, such as CONVT_*.")
    host: str | None = arg("", default=None, more="The application server, or its host.")
    since: str | None = arg(
        "YYYYMMDD[hhmmss].",
        default=None,
        name="from",
        more="By the system's clock. ISO 8601 works too, and may have a zone.",
    )
    until: str | None = arg("", default=None, name="to", more="Like from. A day counts whole.")
    max_results: int = arg("", default=20, more="Dumps, or families.")
    analysis: Literal["families"] | None = arg(
        "", default=None, more="`families` groups dumps that are alike."
    )
    chapters: list[str] | None = arg(
        "",
        default=None,
        more="With id: shortText, whatHappened, errorAnalysis, howToCorrect, whereTerminated,"
        " sourceCodeExtract, callStack (these are the default), variables, or another that the"
        " dump lists.",
        aliases=("sections",),
    )
    full: bool = arg(
        "",
        default=False,
        more="With id: the whole text, often over 100 KB.",
        aliases=("includeFullText",),
    )

    async def run(self, call: Call) -> Reply:
        if self.id:
            dump = await call.sap.dumps.read(self.id, self.chapters or (), full=self.full)
            return _dump(dump).or_json(_value(dump), *dump.notes)
        wanted: dict[str, Any] = {
            "user": self.user,
            "error": self.error_type,
            "program": self.name,
            "host": self.host,
            "since": self.since,
            "until": self.until,
            "limit": self.max_results,
        }
        if self.analysis:
            return _families(await call.sap.dumps.families(**wanted))
        return _list(await call.sap.dumps.list(**wanted))


def _about(dump: "DumpEntry") -> dict[str, object]:
    text = {"shortText": dump.short_text} if dump.short_text else {}
    return {"runtimeError": dump.error, "program": dump.program, **text}


def _list(found: "DumpList") -> Reply:
    rows = [
        _about(x)
        | {"user": x.user, "updated": utc(x.time), "id": x.id}
        | {"error": x.error, "timestamp": utc(x.time)}  # ARC-1's names for two of them.
        for x in found.dumps
    ]
    more = f"More than {len(rows)} match: narrow it, raise maxResults, or use analysis=families."
    return Reply.json(rows, more if found.truncated else "", found.gap, *found.notes, data=found)


def _families(found: "DumpFamilies") -> Reply:
    rows = [
        {"count": family.count}
        | _about(family.latest)
        | {"users": family.users[:_USERS]}
        | ({"moreUsers": len(family.users) - _USERS} if len(family.users) > _USERS else {})
        | {"first": utc(family.first), "last": utc(family.latest.time), "id": family.latest.id}
        for family in found.families
    ]
    cut = (
        f"{found.dump_count} dump(s) in {found.total} group(s)."
        f" Only the largest {len(rows)}: raise maxResults."
    )
    return Reply.json(
        rows, cut if found.total > len(rows) else "", found.gap, *found.notes, data=found
    )


def _value(dump: "Dump") -> dict[str, object]:
    titles = {each.name: each.title for each in dump.chapters} | dump.other_chapters
    return {
        "error": dump.error,
        "exception": dump.exception,
        "program": dump.program,
        "user": dump.user,
        "timestamp": utc(dump.time),
        **filled(host=dump.host, termination=position(dump.location)),
        "sections": {each.name: each.text for each in dump.chapters},
        "chapters": [{"name": name, "title": title} for name, title in titles.items()],
        **filled(formattedText=dump.text),
    }


def _dump(dump: "Dump") -> Reply:
    exception = f" ({dump.exception})" if dump.exception else ""
    lines = [
        f"{dump.error}{exception} in {place(dump.location, dump.program)}",
        f"Program {dump.program}, user {dump.user}, {utc(dump.time)}, {dump.host}",
    ]
    if dump.text is not None:
        return with_notes("\n".join([*lines, dump.text.rstrip()]), dump, *dump.notes)
    lines += [f"\n## {chapter.name}\n{chapter.text}" for chapter in dump.chapters]
    others = ", ".join(f"{name} ({title})" for name, title in dump.other_chapters.items())
    return with_notes("\n".join(lines), dump, *dump.notes, others and f"Other chapters: {others}.")
