"""Short dumps, and the text that ST22 shows for one."""

import textwrap
from collections.abc import Mapping
from datetime import datetime

from attrs import Factory, define, field, frozen, validators

_RULE = "-" * 100
_WIDTH = 98
# Title, category, and the order of the category.
CHAPTERS = {
    "kap0": ("Short Text", "ABAP Developer View", 3),
    "kap1": ("What happened?", "User View", 2),
    "kap3": ("Error analysis", "ABAP Developer View", 3),
    "kap7": ("Information on where terminated", "ABAP Developer View", 3),
    "kap8": ("Source Code Extract", "ABAP Developer View", 3),
    "kap9": ("Contents of system fields", "ABAP Developer View", 3),
    "kap11": ("Active Calls/Events", "ABAP Developer View", 3),
    "kap10": ("Selected Variables", "ABAP Developer View", 3),
}
_GERMAN = {
    "kap0": "Kurztext",
    "kap1": "Was ist passiert?",
    "kap3": "Fehleranalyse",
    "kap7": "Informationen zur Abbruchstelle",
    "kap8": "Ausschnitt Quelltext",
    "kap9": "Inhalt der Systemfelder",
    "kap11": "Aktive Aufrufe/Ereignisse",
    "kap10": "Ausgewählte Variablen",
}


@frozen(kw_only=True)
class Dump:
    """One runtime error. It keeps the source as it was then."""

    id: str
    server: str
    time: datetime
    """In the zone of the system."""
    user: str
    error: str
    exception: str
    text: str
    program: str
    include: str
    object_name: str
    package: str
    responsible: str
    source_uri: str
    source: str
    line: int
    variables: Mapping[str, str] = Factory(dict)
    language: str = field(default="EN", validator=validators.in_(("EN", "DE")))

    def title(self, chapter: str) -> str:
        """Give a chapter's title in the dump's language."""
        return _GERMAN[chapter] if self.language == "DE" else CHAPTERS[chapter][0]

    def extract(self) -> list[tuple[int, str]]:
        """Give the numbered lines around the one at which it ended."""
        return list(enumerate(self.source.split("\n"), 1))[max(self.line - 11, 0) : self.line + 10]

    def chapters(self) -> dict[str, list[str]]:
        """Give the lines of each chapter."""
        values = [x for name, value in self.variables.items() for x in (name, *_wrapped(value))]
        # A message has put the first value into a system field.
        fields = [f"SY-MSGV1|{value}"[:_WIDTH] for value in self.variables.values()][:1]
        cause = f'The exception "{self.exception}" was not caught.' if self.exception else self.text
        return {
            "kap0": _wrapped(self.text),
            "kap1": _wrapped(f'The ABAP program "{self.program}" had to be terminated.'),
            "kap3": _wrapped(cause),
            "kap7": _wrapped(f'It ended in line {self.line} of include "{self.include}".'),
            "kap8": [
                f"{'>>>>>' if number == self.line else number:>5}|{text}"[:_WIDTH]
                for number, text in self.extract()
            ],
            "kap11": [f"    1 {self.program:<40} {self.include:<40} {self.line:>5}"],
        } | ({"kap9": fields, "kap10": values} if values else {})

    def formatted(self) -> tuple[str, dict[str, int]]:
        """Give the whole text, and the line of each chapter's title in it."""
        head = {
            "Category": "ABAP programming error",
            "Runtime Errors": self.error,
            "Except.": self.exception,
            "ABAP: Program": self.program,
            "Date and Time": f"{self.time:%d.%m.%Y %H:%M:%S (%Z)}",
        }
        lines = [_RULE, *(f"{key:<23}{value}" for key, value in head.items() if value), _RULE]
        starts = {}
        for name, body in self.chapters().items():
            lines += ["", _RULE]
            starts[name] = len(lines) + 1
            lines += [*(f"|{text:<{_WIDTH}}|" for text in (self.title(name), *body)), _RULE]
        return "\n".join(lines) + "\n", starts


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(text, _WIDTH, initial_indent="    ", subsequent_indent="    ")


@define
class Dumps:
    """All dumps of a system, by their id before encoding."""

    by_id: dict[str, Dump] = Factory(dict)
