"""Number range objects: abapGit has the rows of TNRO and TNROT, and ADT has JSON source."""

import json
from collections.abc import Sequence
from typing import Any

from attrs import frozen

from adt_core.errors import InvalidInput
from adt_core.objects.refs import ObjectRef
from adt_core.ops.documents.fields import Values
from adt_core.services.sync._abapgit.format import (
    DEFINITION,
    Code,
    Flag,
    Format,
    NameElement,
    NumberElement,
    Subject,
    TemplateScope,
    Texts,
    ValueElement,
    extract,
    fill,
    language,
    own_name,
)
from adt_core.services.sync._abapgit.markup import FileNode, Spec

_SECTIONS = {
    "header": ("description",),
    "interval": ("numberLengthDomain", "percentWarning", "subType", "untilYear", "rolling"),
    "configuration": ("buffering", "bufferedNumbers"),
}


@frozen
class _Percentage(ValueElement):
    def read(self, node: FileNode, tag: str) -> Any:
        try:
            return float(node[tag] or 0)
        except ValueError:
            raise InvalidInput(f"<{tag}> must be a number, not {node[tag][:40]!r}.") from None

    def write(self, value: Any) -> str:
        return f"{value:.1f}" if value else ""


@frozen
class _Negated(Flag):
    def read(self, node: FileNode, tag: str) -> Any:
        return not node.flag(tag)

    def write(self, value: Any) -> str:
        return "" if value else "X"


def _values(source: str) -> Values:
    """The values of all sections. The source leaves out those that have their default."""
    try:
        sections = [own for own in json.loads(source).values() if isinstance(own, dict)]
    except (ValueError, AttributeError):
        raise InvalidInput("The source is not a JSON object.") from None
    usual = {"buffering": "mainBuffer", "bufferedNumbers": 10}
    return usual | {name: value for own in sections for name, value in own.items()}


@frozen(kw_only=True)
class _NumberRangeFormat(Format):
    def parts(self, ref: ObjectRef) -> tuple[str, ...]:  # noqa: ARG002
        return (DEFINITION,)

    def read(self, ref: ObjectRef, files: Sequence[FileNode]) -> dict[str, str]:  # noqa: ARG002
        if not files[0].at("ATTRIBUTES").tag:
            raise InvalidInput("It lacks <ATTRIBUTES>.")
        values = extract(self.template, files[0])
        source = {name: {key: values[key] for key in keys} for name, keys in _SECTIONS.items()}
        return {
            DEFINITION: json.dumps({"formatVersion": "1", **source}, indent=2, ensure_ascii=False)
        }

    def write(self, subject: Subject, texts: Texts) -> Sequence[Spec]:
        return [fill(self.template, TemplateScope(subject, _values(texts[DEFINITION])))]

    def to_send(self, text: str, stored: str, iso_language: str) -> str:
        """The source that SAP has, or else a new one, with the file's values."""
        new = {"header": {"originalLanguage": iso_language.lower()}, "interval": {"prefix": False}}
        old, source = json.loads(stored) if stored else new, json.loads(text)
        merged = {name: source[name] | old.get(name, {}) | source[name] for name in _SECTIONS}
        return json.dumps(source | old | merged, indent=2, ensure_ascii=False)

    def unexpressed(self, ref: ObjectRef, source: str) -> list[str]:  # noqa: ARG002
        return [name for name in ("prefix", "transactionId") if _values(source).get(name)]


NUMBER_RANGE = _NumberRangeFormat(
    template={
        "ATTRIBUTES": {
            "OBJECT": own_name,
            "DTELSOBJ": NameElement("subType"),
            "YEARIND": Flag("untilYear"),
            "DOMLEN": NameElement("numberLengthDomain"),
            "PERCENTAGE": _Percentage("percentWarning"),
            "BUFFER": Code(
                "buffering", {"": "none", "X": "mainBuffer", "S": "parallel", "P": "parallel"}
            ),
            "NOIVBUFFER": NumberElement("bufferedNumbers", 8),
            "NONRSWAP": _Negated("rolling"),
        },
        "TEXT": {
            "LANGU": language,
            "OBJECT": own_name,
            "TXT": ValueElement("description", limit=60),
            "TXTSHORT": lambda scope: scope.values.get("description", "")[:20].rstrip(),
        },
    }
)
