"""The outcome of a run, for people and for programs."""

import json
import textwrap
from collections import Counter
from typing import Literal, get_args

from attrs import Factory, asdict, define, frozen

FORMAT_VERSION = 1

Status = Literal["passed", "failed", "not on this release", "skipped"]


@frozen
class Result:
    """`detail` says why a case did not pass, in SAP's words where SAP gave any."""

    feature: str
    case: str
    title: str
    status: Status
    detail: str = ""

    def text(self) -> str:
        line = f"  {self.status:<20} {self.title}\n"
        return line + (textwrap.indent(self.detail, " " * 25) + "\n" if self.detail else "")


@define
class Report:
    """It names no host, so that it can be passed on."""

    system: str
    release: str | None
    package: str | None
    results: list[Result] = Factory(list)
    left_behind: list[str] = Factory(list)
    notes: list[str] = Factory(list)
    interrupted: bool = False

    @property
    def exit_code(self) -> int:
        """0 needs a pass, no failure, and nothing left behind."""
        statuses = {result.status for result in self.results}
        if self.interrupted:
            return 130
        return int("failed" in statuses or "passed" not in statuses or bool(self.left_behind))

    @property
    def counts(self) -> dict[str, int]:
        counted = Counter(result.status for result in self.results)
        return {status: counted[status] for status in get_args(Status)}

    def heading(self) -> str:
        mode = f"writing in package {self.package}" if self.package else "read-only"
        return f"{self.system}, release {self.release or 'unknown'}, {mode}\n"

    def summary(self) -> str:
        lines = [
            "",
            *(f"LEFT BEHIND, remove it yourself: {each}" for each in self.left_behind),
            *self.notes,
            ("Interrupted. " if self.interrupted else "")
            + ", ".join(f"{count} {status}" for status, count in self.counts.items()),
        ]
        return "\n".join(lines) + "\n"

    def json(self) -> str:
        head = {"version": FORMAT_VERSION, "ok": not self.exit_code, "counts": self.counts}
        return json.dumps(head | asdict(self), indent=2) + "\n"
