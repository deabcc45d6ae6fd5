"""The service `client.atc`."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from adt_core._context.base import Service
from adt_core._context.report_files import ReportFile, claim
from adt_core._repository import resolve
from adt_core._repository.scope import objects_in
from adt_core._repository.subjects import SourceAddress, given_objects
from adt_core._util.spelling import spelled
from adt_core.errors import InvalidInput
from adt_core.objects.naming import TypeName, takes_ref
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import object_type
from adt_core.ops.quickfix import proposal_path
from adt_core.services.atc import _fixes, _runs, _state, _variants
from adt_core.services.atc._clean_core.model import CleanCoreReport
from adt_core.services.atc._fixes import FixPreview, QuickFixes
from adt_core.services.atc._report import AtcReport
from adt_core.services.atc._state import ObjectState
from adt_core.services.atc._variants import CheckVariants

# How the reports start: text, JUnit, SARIF. An empty file has nothing to lose.
_REPORT = re.compile(
    r'\{"verdict":"[a-z]+","variant":|'
    r'ATC [A-Z]+: |<\?xml.{0,300}<testsuite name="ATC |\{.{0,200}"ABAP Test Cockpit"|\s*\Z',
    re.DOTALL,
)


class Atc(Service):
    """`client.atc`: ATC runs, Clean Core levels and quick fixes. Lines and columns count from 1."""

    async def run(
        self,
        objects: TypeName | ObjectRef | Sequence[ObjectRef] = (),
        name: str | None = None,
        *,
        package: str | None = None,
        transport: str | None = None,
        variant: str | None = None,
        fail_on: int = 2,
        allow_skipped: bool = False,
        background: bool = True,
    ) -> AtcReport:
        """Check the active version of objects, of a package tree or of a transport's objects.

        Args:
            objects: An object type, one `ObjectRef` or several. A package among them stands for its
                contents. Give exactly one of `objects`, `package` and `transport`.
            name: The object's name, after a type.
            package: A package, with its subpackages.
            transport: The number of a request or task.
            variant: The check variant. By default, the system's.
            fail_on: Findings of priority 1 to this one fail the run. With 0, none does.
            allow_skipped: Do not call the run incomplete for objects that cannot be sent to ATC.
            background: Poll a background run to its end. If false, one long request waits for it.

        Returns:
            The findings and the verdict. A failed or incomplete run is a verdict, not an error.

        Raises:
            InvalidInput: The scope or `fail_on` is wrong, or the system has no such variant.
            LimitExceeded: The scope has too many objects for one run.
            NotFound: There is no such package or transport.
            TimedOut: The run has not ended within `slow_timeout`. It goes on in SAP.

        """
        if not 0 <= fail_on <= 4:
            raise InvalidInput(
                f"{spelled('atc.run.fail_on')} is a priority from 1 to 4, or 0 for none,"
                f" not {fail_on}."
            )
        refs = await given_objects(self._ctx, objects, name)
        choice = await _variants.choose(self._ctx, variant)
        scope = await objects_in(self._ctx, objects=refs, package=package, transport=transport)
        settings = AtcReport(
            scope=scope.label,
            variant=choice.name,
            is_system_variant=choice.is_system_variant,
            fail_on=fail_on,
            skipped=scope.skipped,
            allow_skipped=allow_skipped,
            problems=(choice.problem,) if choice.problem else (),
            notes=(choice.note,) if choice.note else (),
        )
        return await _runs.run(self._ctx, settings, scope.refs, background=background)

    async def clean_core(
        self,
        objects: TypeName | ObjectRef | Sequence[ObjectRef] = (),
        name: str | None = None,
        *,
        package: str | None = None,
        transport: str | None = None,
        variant: str | None = None,
        max_objects: int = 500,
        allow_skipped: bool = False,
        background: bool = True,
    ) -> CleanCoreReport:
        """Grade objects by SAP's Clean Core levels, A to D.

        Args:
            objects: An object type, one `ObjectRef` or several. A package among them stands for its
                contents. Give exactly one of `objects`, `package` and `transport`.
            name: The object's name, after a type.
            package: A package, with its subpackages.
            transport: The number of a request or task.
            variant: A variant that consists of SAP's Clean Core checks. By default, one is sought
                by its name.
            max_objects: The most objects to grade, those with code first. The rest are left out.
            allow_skipped: Let the report be `ok` although objects were left out.
            background: Poll a background run to its end. If false, one long request waits for it.

        Returns:
            The level of each object, and the share and debt score of each package. What could not
            be checked has no level.

        Raises:
            InvalidInput: The scope is wrong, there is no such variant, or this is an ECC system.
            NotFound: The package, the transport or the single object does not exist.
            TimedOut: The ATC run has not ended within `slow_timeout`.

        """
        from adt_core.services.atc._clean_core.grading import grade

        return await grade(
            self._ctx,
            await given_objects(self._ctx, objects, name),
            package=package,
            transport=transport,
            variant=variant,
            max_objects=max_objects,
            allow_skipped=allow_skipped,
            background=background,
        )

    def report_file(self, name: str | Path) -> ReportFile:
        """Reserve a file for a report before a run, and remove an earlier report there.

        So an old report cannot be taken for that of a run that fails.

        Args:
            name: A path under the file roots.

        Returns:
            The file, to `write` the report to.

        Raises:
            Conflict: The file exists, and is no ATC report.
            Refused: The path is outside the file roots.

        """
        return claim(self._ctx, name, _REPORT, "ATC report")

    def save(self, name: str | Path, text: str) -> Path:
        """Write a report to a file, in place of an earlier report.

        Args:
            name: A path under the file roots.
            text: The report, such as `sarif(report)` or `junit(report)`.

        Returns:
            The file's absolute path.

        Raises:
            Conflict: The file exists, and is no ATC report.
            Refused: The path is outside the file roots.
            StorageError: The file cannot be written.

        """
        file = self.report_file(name)
        file.write(text)
        return file.path

    async def variants(self, pattern: str = "*") -> CheckVariants:
        """List the check variants.

        Args:
            pattern: A name with `*` as a wildcard.

        Returns:
            The variants that match, and the name of the system's default.

        Raises:
            SapError: SAP refuses the request. A system without such a list gives an empty one.

        """
        return await _variants.read(self._ctx, pattern)

    @takes_ref
    async def quickfixes(
        self,
        type: TypeName,
        name: str,
        line: int,
        column: int | None = None,
        *,
        source: str | None = None,
        include: str | None = None,
        group: str | None = None,
        source_uri: str | None = None,
    ) -> QuickFixes:
        """Ask which quick fixes SAP proposes in a line.

        Args:
            type: The object type, or an `ObjectRef` in place of `type` and `name`.
            name: The object's name, after a type.
            line: The line to ask about, such as that of a finding.
            column: Where to ask. Without it, or if nothing is proposed there, each name in the line
                is tried.
            source: The whole text, which need not be saved. By default, the newest stored one.
            include: A class include, such as `testclasses`. By default, the main source.
            group: The function group of a module or an include. It is looked up if left out.
            source_uri: The URI of the object's source or include, in place of `include`.

        Returns:
            The proposals. Their `uri` is what `apply_quickfix` takes.

        Raises:
            InvalidInput: The position is outside the text.
            NotFound: There is no such object.

        """
        address = SourceAddress.of(object_type(type), name, source_uri, group, include)
        document = await address.open(self._ctx, source, "auto")
        return await _fixes.propose(self._ctx, document, line, column)

    @takes_ref
    async def apply_quickfix(
        self,
        type: TypeName,
        name: str,
        proposal_uri: str,
        line: int,
        column: int | None = None,
        *,
        user_content: str | None = None,
        source: str | None = None,
        include: str | None = None,
        group: str | None = None,
        source_uri: str | None = None,
        affected: Mapping[str, str] | None = None,
    ) -> FixPreview:
        """Work out the text that a quick fix leads to. Nothing is saved.

        Args:
            type: The object type, or an `ObjectRef` in place of `type` and `name`.
            name: The object's name, after a type.
            proposal_uri: The `uri` of a proposal from `quickfixes`.
            line: The line that it was proposed for.
            column: Its column. Needed if the line has several proposals with this URI.
            user_content: The proposal's `user_content`, or a changed one to send in its place.
            source: The whole text, which need not be saved. By default, the newest stored one.
            include: A class include, such as `testclasses`. By default, the main source.
            group: The function group of a module or an include. It is looked up if left out.
            source_uri: The URI of the object's source or include, in place of `include`.
            affected: Unsaved texts of the other sources that the fix touches, by their URIs. By
                default, the newest stored ones.

        Returns:
            SAP's deltas, and the new text and the diff of each source that they change.

        Raises:
            InvalidInput: SAP does not make this proposal there, or makes several.
            SapError: The fix failed, as those do that need Eclipse's dialogs.

        """
        uri = proposal_path(proposal_uri)
        address = SourceAddress.of(object_type(type), name, source_uri, group, include)
        document = await address.open(self._ctx, source, "auto")
        return await _fixes.preview(
            self._ctx,
            document,
            uri,
            line,
            column,
            user_content=user_content,
            unsaved=affected or {},
        )

    @takes_ref
    async def object_state(
        self, type: TypeName, name: str, *, group: str | None = None
    ) -> ObjectState:
        """Compare the active and the newest version of every part of an object, past the cache.

        Args:
            type: The object type, or an `ObjectRef` in place of `type` and `name`.
            name: The object's name, after a type.
            group: The function group of a module or an include. It is looked up if left out.

        Returns:
            The ETag, length and hash of each version.

        Raises:
            NotFound: There is no such object.

        """
        ref = await resolve.for_reading(self._ctx, type, name, group)
        return await _state.object_state(self._ctx, ref)
