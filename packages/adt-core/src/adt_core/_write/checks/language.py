"""Texts are changed in their object's original language only.

SAP serves them in the logon language, and a save under that language may overwrite the original.
"""

import re
from collections.abc import Collection, Sequence

from adt_core._context.base import ServiceContext
from adt_core._write.model import PartChange
from adt_core.errors import Unsupported
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import Content
from adt_core.ops.api_release import API_PARTS
from adt_core.ops.content import is_source
from adt_core.ops.metadata import ObjectInfo, read_info
from adt_core.policy import setting

_LABEL = re.compile(r"(?i)@EndUserText\.label\s*:\s*('(?:''|[^'])*')")
_ON_SAVING = (
    "This change would save its texts, and so may overwrite the original ones. It was not made.",
    "Translate in transaction SE63. To change the original",
)
ON_DELETION = (
    "The journal would not get its original texts, so it was not deleted.",
    "To delete it",
)
ON_RESTORING = ("An undo would file its texts under the wrong one. None was made.", "To undo it")


def with_texts(ref: ObjectRef, parts: Collection[str]) -> list[str]:
    """The parts that are saved as a whole, with all their texts. Code is alike in all languages."""
    code = () if ref.type.content is Content.JSON else [x for x in parts if is_source(ref, x)]
    return [part for part in parts if part not in code and part not in API_PARTS]


def saving_texts(ref: ObjectRef, changes: Sequence[PartChange]) -> list[str]:
    """The parts whose change saves texts. A table's source holds its translated label."""
    changed = [change for change in changes if change.is_changed]
    labelled = (c for c in changed if ref.type.is_dictionary)
    return with_texts(ref, [c.part for c in changed]) + [
        c.part for c in labelled if _LABEL.findall(c.before) != _LABEL.findall(c.after)
    ]


async def require_original(
    ctx: ServiceContext, info: ObjectInfo, parts: Sequence[str], why: tuple[str, str] = _ON_SAVING
) -> None:
    """Refuse to save the texts of these parts under another language than the original one."""
    if not parts:
        return
    ref = info.ref
    if ref.container and not info.language:  # Only the group of a module states it.
        info = await ctx.executor.run(read_info(ref.container))
    # SAP's reply counts too, since a browser's session has a language of its own.
    others = {ctx.config.language, info.text_language} - {"", info.language}
    if info.language and others:
        raise Unsupported(
            f"The original language of {ref} is {info.language}, and the logon language is"
            f" {min(others)}. {why[0]}",
            hint=f"{why[1]}, set {setting('language')} to {info.language}.",
        )
