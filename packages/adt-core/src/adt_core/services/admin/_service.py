"""The service `client.admin`."""

import time

from adt_core._context.base import Service
from adt_core._write import packages
from adt_core._write.packages import PackageChange
from adt_core.choices import PackageType
from adt_core.errors import LogonFailed, SapError, UnexpectedReply
from adt_core.objects import types
from adt_core.objects.naming import TypeName, name_of, named, named_or_searched
from adt_core.objects.refs import ObjectRef
from adt_core.ops import users
from adt_core.ops.locks import keep_alive
from adt_core.services.admin import _basis, _features
from adt_core.services.admin._basis import NoteStatus, SpoolHeader, StartedJob, Unavailable
from adt_core.services.admin._features import Features


class Admin(Service):
    """Features, packages, and what ADT offers of system administration: `client.admin`.

    What ADT cannot do gives `Unavailable`, which names the transaction that can.
    """

    async def ping(self) -> float:
        """Time one cheap request.

        Returns:
            The seconds that it took, with the logon if there was none yet.

        Raises:
            NetworkError: The system does not answer.
            LogonFailed: SAP rejects the credentials.

        """
        start = time.perf_counter()
        await self._ctx.executor.run(keep_alive())
        return time.perf_counter() - start

    async def inactivity_timeout(self) -> int | None:
        """Ask how long a session may be idle before SAP ends it, and its locks with it.

        Returns:
            The seconds, or None if SAP does not tell.

        Raises:
            LogonFailed: SAP rejects the credentials.

        """
        try:
            return await self._ctx.executor.run(users.inactivity_timeout())
        except LogonFailed:
            raise
        except (SapError, UnexpectedReply):
            return None

    async def probe(self) -> Features:
        """Ask SAP now which optional services it has.

        Returns:
            Each feature's availability with the reason, and the release.

        Raises:
            SapError: The discovery document cannot be read.

        """
        return await _features.probe(self._ctx)

    async def features(self) -> Features:
        """Give the result of the last `probe`. Only if there was none is SAP asked.

        Returns:
            Each feature's availability with the reason, and the release.

        Raises:
            SapError: There was no probe yet, and the discovery document cannot be read.

        """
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
        responsible: str | None = None,
        record_changes: bool | None = None,
    ) -> PackageChange:
        """Create a package.

        Args:
            name: The new package. One that starts with `$` is local.
            description: Its short text.
            parent: The package to put it below.
            software_component: By default LOCAL for a `$` name, else the parent's. Without a parent
                it is HOME if `transport` is given, else LOCAL.
            transport_layer: By default the parent's, within the same software component.
            type: `development`, `structure` or `main`.
            transport: The request or task that records it. A local package ignores it.
            responsible: An ABAP user. By default the caller's.
            record_changes: Whether changes in it need a transport request. By default as in the
                parent, or else as is usual in the software component.

        Returns:
            A summary, the request that was used, and `notes` on what SAP stored differently.

        Raises:
            AlreadyExists: The name is taken.
            NotFound: There is no such parent.
            TransportError: The package is transportable, and no open request is named.
            Refused: Writes are off, or the name or the parent is not in `allowed_packages`.
            Unsupported: The release, such as 7.50, serves no packages.
            OutcomeUnknown: It was sent, and SAP does not show whether the package exists.

        """
        return await packages.create(
            self._ctx,
            name,
            description,
            parent=parent,
            software_component=software_component,
            transport_layer=transport_layer,
            type=type,
            transport=transport,
            responsible=responsible,
            record_changes=record_changes,
        )

    async def delete_package(
        self, name: str | ObjectRef, *, transport: str | None = None
    ) -> PackageChange:
        """Delete an empty package. This is not in the journal, and cannot be undone.

        Args:
            name: The package's name or `ObjectRef`.
            transport: The request or task that records it. By default the one that holds it.

        Returns:
            A summary, and the request that was used.

        Raises:
            InvalidInput: It has objects or subpackages.
            NotFound: There is no such package.
            TransportError: It needs a request, and none or the wrong one is named.
            Refused: Writes are off, or the package is not in `allowed_packages`.
            Unsupported: The release, such as 7.50, serves no packages.
            OutcomeUnknown: It was sent, and SAP does not show whether the package is gone.

        """
        return await packages.delete(self._ctx, name_of(name, types.PACKAGE), transport)

    async def change_package(
        self,
        type: TypeName | ObjectRef | None = None,
        name: str | None = None,
        *,
        to: str,
        uri: str | None = None,
        expected: str | None = None,
        transport: str | None = None,
    ) -> PackageChange:
        """Move an object to another package.

        Args:
            type: The object type, or an `ObjectRef` in place of `type` and `name`. A single string
                without `uri` is the name, and the type is then searched.
            name: The object's name.
            to: The new package.
            uri: The object's ADT URI, in place of `type` and `name` or to be checked against them.
            expected: Move it only if it is in this package now.
            transport: The request or task that records the move. By default the one that holds it.

        Returns:
            A summary, and the request that was used. An object that is there already is no error.

        Raises:
            InvalidInput: It is a package or a part of a function group, or the name is ambiguous.
            NotFound: There is no such object or package.
            Conflict: It is not in the `expected` package.
            TransportError: The move needs a request, and none or the wrong one is named.
            Refused: Writes are off, or one of the two packages is not in `allowed_packages`.
            OutcomeUnknown: It was sent, and SAP does not show whether the object moved.

        """
        kind, name, _ = named(type, name) if uri else named_or_searched(type, name)
        return await packages.move(
            self._ctx, name, to, type=kind, uri=uri, expected=expected, transport=transport
        )

    async def note(self, number: str | int) -> Unavailable:
        """Say where to read an SAP Note, whose text ADT does not serve. Nothing is sent.

        Args:
            number: The note's number.

        Returns:
            Always `Unavailable`.

        Raises:
            InvalidInput: The number is not up to 10 digits.

        """
        note = _basis.number(number, "note")
        return Unavailable(f"ADT does not serve the text of note {note}.", "SNOTE")

    async def note_status(self, number: str | int) -> NoteStatus | Unavailable:
        """Read from SNOTE's table whether an SAP Note is implemented.

        Args:
            number: The note's number.

        Returns:
            Its status, or `Unavailable` if table data may not be read.

        Raises:
            InvalidInput: The number is not up to 10 digits.

        """
        return await _basis.note_status(self._ctx, _basis.number(number, "note"))

    async def implement_note(self, number: str | int) -> Unavailable:
        """Say where to implement an SAP Note, which ADT cannot do. Nothing is sent.

        Args:
            number: The note's number.

        Returns:
            Always `Unavailable`.

        Raises:
            InvalidInput: The number is not up to 10 digits.

        """
        note = _basis.number(number, "note")
        return Unavailable(f"ADT cannot implement note {note}. Nothing was changed.", "SNOTE")

    async def locks(self) -> Unavailable:
        """Say where to see enqueue locks, which ADT does not list. Nothing is sent.

        Returns:
            Always `Unavailable`.

        """
        return Unavailable("ADT does not list enqueue locks, and no table holds them.", "SM12")

    async def schedule_job(
        self, program: str | ObjectRef, *, variant: str | None = None, start_at: str | None = None
    ) -> StartedJob | Unavailable:
        """Start a report as a background job, at once and with its default selections.

        Args:
            program: The report's name or `ObjectRef`.
            variant: ADT would ignore it, so with one nothing is started.
            start_at: ADT cannot wait, so with a time nothing is started.

        Returns:
            `StartedJob`, or `Unavailable` if nothing was started.

        Raises:
            NotFound: There is no such program.
            Refused: The setting `allow_execute` is off.
            OutcomeUnknown: The job may have started. Look in SM37.

        """
        return await _basis.schedule_job(
            self._ctx, name_of(program, types.PROGRAM), variant, start_at
        )

    async def spool(self, id: str | int) -> SpoolHeader | Unavailable:
        """Read the header of a spool request from table TSP01. Its content cannot be read.

        Args:
            id: The spool request's number.

        Returns:
            The header, or `Unavailable` if table data may not be read.

        Raises:
            InvalidInput: The number is not up to 10 digits.
            NotFound: There is no such spool request.

        """
        return await _basis.spool(self._ctx, _basis.number(id, "spool request"))
