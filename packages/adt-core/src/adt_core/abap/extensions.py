"""Telling from a source of the CDS family what it extends."""

from attrs import frozen

from adt_core.abap import cds
from adt_core.abap.cds_tokens import key_at, tokenize, top_level


@frozen
class Extension:
    """What a source extends.

    Names are in upper case. Only a behavior extension can have an `interface`.
    """

    base: str
    interface: str = ""


def extension_of(source: str) -> Extension | None:
    """What a behavior definition, service definition or structure extends, if anything."""
    tokens = tokenize(source)

    def after(*words: str) -> str:
        for index in top_level(tokens):
            if all(key_at(tokens, index + n) == word for n, word in enumerate(words)):
                return key_at(tokens, index + len(words))
        return ""

    base = (
        after("EXTEND", "BEHAVIOR", "FOR") or after("EXTEND", "SERVICE") or after("EXTEND", "TYPE")
    )
    return Extension(base, after("USING", "INTERFACE")) if base else None


def bases_of(source: str) -> set[str]:
    """The names of what any source of the CDS family extends, in upper case."""
    names = {x.name.upper() for x in cds.parse(source).sources if x.relation == "extends"}
    return names | ({found.base} if (found := extension_of(source)) else set())
