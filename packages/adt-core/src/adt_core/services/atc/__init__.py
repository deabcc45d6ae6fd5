"""The ABAP Test Cockpit, quick fixes, and the versions of an object."""

from adt_core._context.report_files import ReportFile
from adt_core._repository.scope import Skipped
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import ObjectType
from adt_core.ops.atc import Finding, Variant
from adt_core.ops.quickfix import Delta, QuickFix
from adt_core.services.atc._clean_core import level_of
from adt_core.services.atc._clean_core.model import ApiUse, CleanCoreReport, Figures, Grade, LeftOut
from adt_core.services.atc._fixes import FixedSource, FixPreview, QuickFixes
from adt_core.services.atc._formats import junit, sarif
from adt_core.services.atc._report import AtcReport
from adt_core.services.atc._runs import listed
from adt_core.services.atc._service import Atc
from adt_core.services.atc._state import ObjectState, PartState, VersionState
from adt_core.services.atc._variants import Variants

__all__ = [
    "ApiUse",
    "Atc",
    "AtcReport",
    "CleanCoreReport",
    "Delta",
    "Figures",
    "Finding",
    "FixPreview",
    "FixedSource",
    "Grade",
    "LeftOut",
    "ObjectRef",
    "ObjectState",
    "ObjectType",
    "PartState",
    "QuickFix",
    "QuickFixes",
    "ReportFile",
    "Skipped",
    "Variant",
    "Variants",
    "VersionState",
    "junit",
    "level_of",
    "listed",
    "sarif",
]
