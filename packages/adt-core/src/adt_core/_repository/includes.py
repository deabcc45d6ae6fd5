"""Which includes of a class hold code."""

import re

from attrs import frozen

from adt_core._context.base import ServiceContext
from adt_core._repository import sources
from adt_core._repository.sources import Source
from adt_core.abap.text import is_template
from adt_core.errors import AdtError, NetworkError, NotFound
from adt_core.objects.types import MAIN
from adt_core.ops.source import StoredText

_POINTS_TO_INCLUDES = (
    re.compile(r"for(?<=\bfor)\s+(?:behavior|events)\s+of\b"),
    re.compile(r"_(?<=\bl(?:cl|cx|if|hc|sc)_)\w"),
    re.compile(r"definition(?<=\bdefinition)\s+deferred\b"),
)
"""Each starts with plain text, which is found ten times as fast. They run on every read."""
_METHOD = re.compile(r"^\s*method\s", re.MULTILINE)


@frozen
class IncludeSize:
    """An include that holds code, or that could not be read. The size is of its newest text."""

    part: str
    lines: int = 0
    characters: int = 0
    error: str = ""


async def with_code(ctx: ServiceContext, main: Source) -> list[IncludeSize]:
    """The includes of a class whose main source has no method, or points to local classes.

    For any other class SAP is not asked, so that an ordinary read costs no further request.
    """
    if main.part != MAIN or not main.ref.type.includes:
        return []
    text = main.text.lower()
    if _METHOD.search(text) and not any(each.search(text) for each in _POINTS_TO_INCLUDES):
        return []
    keys: list[sources.Key] = [(main.ref, part, "inactive") for part in main.ref.type.includes]
    try:
        texts = await sources.fetch(ctx, keys)
    except NetworkError as error:
        texts = dict.fromkeys(keys, error)
    found = []
    for (_, part, _), got in texts.items():
        if isinstance(got, StoredText) and not is_template(got.text):
            found.append(IncludeSize(part, got.text.count("\n") + 1, len(got.text)))
        elif isinstance(got, AdtError) and not isinstance(got, NotFound):
            found.append(IncludeSize(part, error=got.message))
    return found
