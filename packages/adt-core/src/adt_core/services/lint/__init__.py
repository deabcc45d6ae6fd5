"""Linting with abaplint, and formatting with SAP's pretty printer."""

from adt_core._context.report_files import ReportFile
from adt_core._lint.model import FixReport, LintIssue, LintReport, Preset, RuleOverrides, RuleSet
from adt_core._lint.node.install import LintUnavailable
from adt_core.choices import Style
from adt_core.config import Storage
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import ObjectType
from adt_core.ops.formatter import FormatterSettings
from adt_core.services.lint._many import LintedFile, LintRun, sarif
from adt_core.services.lint._service import Lint, install_abaplint, installed_abaplint

__all__ = [
    "FixReport",
    "FormatterSettings",
    "Lint",
    "LintIssue",
    "LintReport",
    "LintRun",
    "LintUnavailable",
    "LintedFile",
    "ObjectRef",
    "ObjectType",
    "Preset",
    "ReportFile",
    "RuleOverrides",
    "RuleSet",
    "Storage",
    "Style",
    "install_abaplint",
    "installed_abaplint",
    "sarif",
]
