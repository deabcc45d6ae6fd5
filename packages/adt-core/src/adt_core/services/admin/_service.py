"""The service `client.admin`."""

import time

from adt_core._context.base import Service
from adt_core.choices import PackageType
from adt_core.errors import LogonFailed, SapError, UnexpectedReply
from adt_core.objects.types import ObjectType
from adt_core.ops import users
from adt_core.ops.locks import keep_alive
from adt_core.services.admin import _basis, _features, _packages
from adt_core.services.admin._basis import NoteStatus, SpoolHeader, StartedJob, Unavailable
from adt_core.services.admin._features import Features
from adt_core.services.admin._packages import PackageChange


class Admin(Service):
    """`client.admin`."""

    async def ping(self) -> float:
        """The seconds that one cheap request takes, with the logon if there was none yet."""
        start = time.perf_counter()
        await self._ctx.executor.run(keep_alive())
        return time.perf_counter() - start

    async def inactivity_timeout(self) -> int | None:
        """The idle seconds after which SAP ends the session and its locks, if it tells them."""
        try:
            return await self._ctx.executor.run(users.inactivity_timeout())
        except LogonFailed:
            raise
        except (SapError, UnexpectedReply):
            return None

    async def probe(self) -> Features:
        """Ask SAP now which optional services it has."""
        return await _features.probe(self._ctx)

    async def features(self) -> Features:
        """The result of the last probe. Only if there was none is SAP asked."""
        return self._ctx.memory.state(_features.LastProbe).found or await self.probe()

    async def create_package(
        self,
        name: str,
        description: str,
        *,
        parent: str | None = None,
        software_component: str | None = None,
        transport_layer: str | None = None,
        type: PackageType = "development",
        transport: str | None = None,
    ) -> PackageChange:
        """Component and layer follow the parent. It and the new name must both be allowed."""
        return await _packages.create(
            self._ctx,
            name,
            description,
            parent=parent,
            software_component=software_component,
            transport_layer=transport_layer,
            type=type,
            transport=transport,
        )

    async def delete_package(self, name: str, *, transport: str | None = None) -> PackageChange:
        """Delete an empty package."""
        return await _packages.delete(self._ctx, name, transport)

    async def change_package(
        self,
        name: str | None,
        to: str,
        *,
        type: str | ObjectType | None = None,
        uri: str | None = None,
        expected: str | None = None,
        transport: str | None = None,
    ) -> PackageChange:
        """Move an object, if it is in the `expected` package. Both packages must be allowed."""
        return await _packages.move(
            self._ctx, name, to, type=type, uri=uri, expected=expected, transport=transport
        )

    async def note(self, number: str | int) -> Unavailable:
        """ADT does not serve the text of an SAP Note."""
        note = _basis.number(number, "note")
        return Unavailable(f"ADT does not serve the text of note {note}.", "SNOTE")

    async def note_status(self, number: str | int) -> NoteStatus | Unavailable:
        """From SNOTE's table, where table data may be read."""
        return await _basis.note_status(self._ctx, _basis.number(number, "note"))

    async def implement_note(self, number: str | int) -> Unavailable:
        """ADT cannot implement an SAP Note."""
        note = _basis.number(number, "note")
        return Unavailable(f"ADT cannot implement note {note}. Nothing was changed.", "SNOTE")

    async def locks(self) -> Unavailable:
        """ADT does not list enqueue locks."""
        return Unavailable("ADT does not list enqueue locks, and no table holds them.", "SM12")

    async def schedule_job(
        self, program: str, *, variant: str | None = None, start_at: str | None = None
    ) -> StartedJob | Unavailable:
        """Start a report in the background now. With a variant or a time, nothing is started."""
        return await _basis.schedule_job(self._ctx, program, variant, start_at)

    async def spool(self, id: str | int) -> SpoolHeader | Unavailable:
        """The header of a spool request, where table data may be read."""
        return await _basis.spool(self._ctx, _basis.number(id, "spool request"))
