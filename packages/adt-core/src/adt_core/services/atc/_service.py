"""The service `client.atc`."""

import re
from collections.abc import Sequence
from pathlib import Path

from adt_core._context.base import Service
from adt_core._context.report_files import ReportFile, claim
from adt_core._repository import resolve
from adt_core._repository.scope import objects_in
from adt_core._repository.subjects import SourceAddress
from adt_core._util.spelling import spelled
from adt_core.errors import InvalidInput
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import ObjectType, object_type
from adt_core.ops.quickfix import proposal_path
from adt_core.services.atc import _fixes, _runs, _state, _variants
from adt_core.services.atc._clean_core.model import CleanCoreReport
from adt_core.services.atc._fixes import FixPreview, QuickFixes
from adt_core.services.atc._report import AtcReport
from adt_core.services.atc._state import ObjectState
from adt_core.services.atc._variants import CheckVariants
from adt_core.wire.operation import Effect

# How the reports start: text, JUnit, SARIF. An empty file has nothing to lose.
_REPORT = re.compile(
    r'ATC [A-Z]+: |<\?xml.{0,300}<testsuite name="ATC |\{.{0,200}"ABAP Test Cockpit"|\s*\Z',
    re.DOTALL,
)


class Atc(Service):
    """`client.atc`. Lines and columns count from 1."""

    async def run(
        self,
        objects: Sequence[ObjectRef] = (),
        *,
        package: str | None = None,
        transport: str | None = None,
        variant: str | None = None,
        fail_on: int = 2,
        allow_skipped: bool = False,
        background: bool = True,
    ) -> AtcReport:
        """Check the active version of objects, of a package tree or of a transport's objects.

        Without `variant` the system's runs. Priorities 1 to `fail_on` fail the run. What cannot
        be sent to ATC makes it incomplete, unless `allow_skipped`. The run is polled to its end;
        without `background`, one long request waits for it.
        """
        if not 0 <= fail_on <= 4:
            raise InvalidInput(
                f"{spelled('atc.run.fail_on')} is a priority from 1 to 4, or 0 for none,"
                f" not {fail_on}."
            )
        choice = await _variants.choose(self._ctx, variant)
        scope = await objects_in(self._ctx, objects=objects, package=package, transport=transport)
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
        objects: Sequence[ObjectRef] = (),
        *,
        package: str | None = None,
        transport: str | None = None,
        variant: str | None = None,
        max_objects: int = 500,
        allow_skipped: bool = False,
        background: bool = True,
    ) -> CleanCoreReport:
        """The Clean Core level of each object, and the share and debt score of each package.

        `variant` must consist of SAP's Clean Core checks; without it, one is sought by its name.
        What could not be checked has no level. An ECC system is refused.
        """
        from adt_core.services.atc._clean_core.grading import grade

        return await grade(
            self._ctx,
            objects,
            package=package,
            transport=transport,
            variant=variant,
            max_objects=max_objects,
            allow_skipped=allow_skipped,
            background=background,
        )

    def report_file(self, name: str | Path) -> ReportFile:
        """Claim a file before a run. An earlier report goes, lest it stand for a run that fails."""
        return claim(self._ctx, name, _REPORT, "ATC report")

    def save(self, name: str | Path, text: str) -> Path:
        """Write a report, such as `sarif(report)`, to a file under the file roots."""
        file = self.report_file(name)
        file.write(text)
        return file.path

    async def variants(self, pattern: str = "*") -> CheckVariants:
        """The check variants whose names match, and the one that is the system's."""
        return await _variants.read(self._ctx, pattern)

    async def quickfixes(
        self,
        type: str | ObjectType,
        name: str,
        line: int,
        column: int | None = None,
        *,
        source: str | None = None,
        include: str | None = None,
        group: str | None = None,
    ) -> QuickFixes:
        """SAP's proposals at the column, or else at the names in the line.

        Without `source`, the newest stored text is used.
        """
        address = SourceAddress(object_type(type).code, name, group=group, include=include)
        document = await address.open(self._ctx, source, "auto")
        return await _fixes.propose(self._ctx, document, line, column)

    async def apply_quickfix(
        self,
        type: str | ObjectType,
        name: str,
        proposal_uri: str,
        line: int,
        column: int | None = None,
        *,
        user_content: str | None = None,
        source: str | None = None,
        include: str | None = None,
        group: str | None = None,
    ) -> FixPreview:
        """The deltas of a proposal, and the text and diff that they lead to. Nothing is saved.

        It still needs the permission to write the object: SAP runs the fix's own code.
        """
        uri = proposal_path(proposal_uri)
        self._ctx.executor.require(Effect.WRITE)
        address = SourceAddress(object_type(type).code, name, group=group, include=include)
        document = await address.open(self._ctx, source, "auto")
        return await _fixes.preview(
            self._ctx, document, uri, line, column, user_content=user_content
        )

    async def object_state(
        self, type: str | ObjectType, name: str, *, group: str | None = None
    ) -> ObjectState:
        """ETag, length and hash of the active and the newest version of every part."""
        ref = await resolve.for_reading(self._ctx, type, name, group)
        return await _state.object_state(self._ctx, ref)
