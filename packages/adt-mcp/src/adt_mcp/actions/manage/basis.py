"""SAPManage: notes, enqueue locks, background jobs and spool, as far as ADT goes."""

from adt_core import Effect
from adt_mcp import tools
from adt_mcp.declare import Call, action, arg, arguments
from adt_mcp.render import compact
from adt_mcp.reply import Reply

_NOTE = {"id": "2198647"}
_TABLES = Effect.DATA | Effect.SQL


@arguments
class OfNote:
    """An SAP Note."""

    id: str = arg("", more="The note's number.")


@action(tools.MANAGE, "note", needs=Effect.READ, example=_NOTE, hidden=True)
class ReadNote(OfNote):
    """Only in SNOTE.

    ADT does not serve the text of a note, so the call fails with `available: false`.
    """

    async def run(self, call: Call) -> Reply:
        return _reply(await call.sap.admin.note(self.id), must_work=True)


@action(tools.MANAGE, "note_status", needs=Effect.READ, may=_TABLES, example=_NOTE, listed="")
class ReadNoteStatus(OfNote):
    """The status of an SAP Note.

    From table CWBNTCUST, so it needs the data preview. A note that was never downloaded may still
    apply, or be part of a support package.
    """

    async def run(self, call: Call) -> Reply:
        return _reply(await call.sap.admin.note_status(self.id))


@action(tools.MANAGE, "implement_note", needs=Effect.WRITE, example=_NOTE, hidden=True)
class ImplementNote(OfNote):
    """Only in SNOTE.

    ADT cannot do it, so the call fails with `available: false`.
    """

    async def run(self, call: Call) -> Reply:
        return _reply(await call.sap.admin.implement_note(self.id), must_work=True)


@action(tools.MANAGE, "locks", needs=Effect.READ, example={}, hidden=True)
class ListLocks:
    """Only in SM12.

    ADT does not list enqueue locks, so the call fails with `available: false`.
    """

    async def run(self, call: Call) -> Reply:
        return _reply(await call.sap.admin.locks(), must_work=True)


@action(tools.MANAGE, "schedule_job", needs=Effect.EXECUTE, example={"name": "ZORDER_REPORT"})
class ScheduleJob:
    """Run a report now.

    As a background job, with its default selections. SAP does not tell how it ends: see SM37.
    """

    name: str = arg("", more="The program.")
    variant: str | None = arg("", default=None, more="SAP would ignore it, so nothing starts.")
    start_at: str | None = arg("", default=None, more="Only SM36 can wait, so nothing starts.")

    async def run(self, call: Call) -> Reply:
        from adt_core.services.admin import Unavailable

        job = await call.sap.admin.schedule_job(
            self.name, variant=self.variant, start_at=self.start_at
        )
        if isinstance(job, Unavailable):
            return _reply(job, must_work=True)
        note = "SAP accepted the start, and tells no more. SM37 shows the job and how it ends."
        return Reply.json({"available": True, "program": job.program, "note": note})


@action(tools.MANAGE, "spool", needs=Effect.READ, may=_TABLES, example={"id": "4711"})
class ReadSpool:
    """Header only.

    From table TSP01, so it needs the data preview. The content is only in SP01.
    """

    id: str = arg("", more="The spool request's number.")

    async def run(self, call: Call) -> Reply:
        from adt_core.services.admin import SpoolHeader

        found = await call.sap.admin.spool(self.id)
        if not isinstance(found, SpoolHeader):
            return _reply(found)
        content = {"available": False, "transaction": "SP01"}
        return Reply.json({"available": True, "header": found.columns, "content": content})


def _reply(result: object, *, must_work: bool = False) -> Reply:
    from adt_core.services.admin import Unavailable

    available = not isinstance(result, Unavailable)
    return Reply.json({"available": available} | compact(result), ok=available or not must_work)
