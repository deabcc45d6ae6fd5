"""The ABAP Test Cockpit, Clean Core levels, quick fixes, and the versions of an object."""

from adt_core._context.report_files import ReportFile
from adt_core._repository.scope import Skipped
from adt_core._repository.source_paths import SourcePaths
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import ObjectType
from adt_core.ops.atc import AtcFinding, CheckVariant
from adt_core.ops.deltas import Delta
from adt_core.ops.quickfix import QuickFix
from adt_core.services.atc._clean_core.model import (
    ApiUse,
    CleanCoreReport,
    Figures,
    Grade,
    LeftOutObject,
    Level,
    level_of,
)
from adt_core.services.atc._fixes import FixedSource, FixPreview, QuickFixes
from adt_core.services.atc._formats import junit, sarif
from adt_core.services.atc._report import AtcReport
from adt_core.services.atc._service import Atc
from adt_core.services.atc._state import ObjectState, PartState, VersionState
from adt_core.services.atc._variants import CheckVariants

__all__ = [
    "ApiUse",
    "Atc",
    "AtcFinding",
    "AtcReport",
    "CheckVariant",
    "CheckVariants",
    "CleanCoreReport",
    "Delta",
    "Figures",
    "FixPreview",
    "FixedSource",
    "Grade",
    "LeftOutObject",
    "Level",
    "ObjectRef",
    "ObjectState",
    "ObjectType",
    "PartState",
    "QuickFix",
    "QuickFixes",
    "ReportFile",
    "Skipped",
    "SourcePaths",
    "VersionState",
    "junit",
    "level_of",
    "sarif",
]
