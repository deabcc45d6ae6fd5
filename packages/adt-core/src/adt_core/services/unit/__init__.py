"""ABAP Unit: runs with a verdict, their coverage, and reports for pipelines."""

from adt_core._context.report_files import ReportFile
from adt_core.objects.refs import Location, ObjectRef
from adt_core.objects.types import ObjectType
from adt_core.ops.coverage import CoverageNode, Ratio, StatementHits
from adt_core.ops.unit import Alert, AlertFrame, CdsTestCase, Risk, UnitResult
from adt_core.services.unit._model import Coverage, LeftOutClass, UnitReport
from adt_core.services.unit._service import Unit

__all__ = [
    "Alert",
    "AlertFrame",
    "CdsTestCase",
    "Coverage",
    "CoverageNode",
    "LeftOutClass",
    "Location",
    "ObjectRef",
    "ObjectType",
    "Ratio",
    "ReportFile",
    "Risk",
    "StatementHits",
    "Unit",
    "UnitReport",
    "UnitResult",
]
