"""The results of a lint."""

from collections.abc import Mapping
from typing import Any, Literal

from attrs import frozen

from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN

Severity = Literal["error", "warning", "info"]
RuleOverrides = Mapping[str, bool | Mapping[str, Any]]
"""By rule: False turns it off, True turns it on, and options turn it on and configure it."""

UNREADABLE = frozenset({"parser_error", "structure", "cds_parser_error"})
"""The keys under which abaplint reports code that it cannot parse."""


@frozen(kw_only=True)
class LintIssue:
    """One finding. Lines and columns count from 1."""

    rule: str
    message: str
    severity: Severity
    line: int
    column: int
    end_line: int
    end_column: int
    part: str = MAIN


@frozen
class Preset:
    """The rules and the syntax that suit a system."""

    name: Literal["cloud", "onprem"]
    abap_version: str
    """In abaplint's terms: `v758`, `Cloud`."""
    origin: str
    """Why this one was chosen."""

    def __str__(self) -> str:
        return f"preset {self.name}, syntax {self.abap_version} ({self.origin})"


@frozen(kw_only=True)
class LintReport:
    """The result of a lint."""

    issues: tuple[LintIssue, ...]
    """All of them, in the order of the source."""
    preset: Preset
    notes: tuple[str, ...] = ()
    """Such as rules that did not run, or that stopped counting."""

    @property
    def errors(self) -> tuple[LintIssue, ...]:
        return tuple(issue for issue in self.issues if issue.severity == "error")

    @property
    def ok(self) -> bool:
        """Whether no issue is an error."""
        return not self.errors


@frozen(kw_only=True)
class FixReport(LintReport):
    """A fixed text, which is not saved. `issues` are those that remain in it."""

    source: str
    applied: int
    """The number of fixes."""
    fixed_rules: tuple[str, ...]
    ref: ObjectRef | None = None
    """The object, if its text was read from SAP."""


@frozen(kw_only=True)
class RuleSet:
    """The rules in effect."""

    preset: Preset
    enabled: Mapping[str, Mapping[str, Any]]
    """Each with all its options, in abaplint's terms."""
    disabled: tuple[str, ...]
    notes: tuple[str, ...] = ()
