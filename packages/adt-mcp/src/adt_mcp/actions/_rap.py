"""What the RAP actions of SAPWrite and SAPActivate share."""

from typing import TYPE_CHECKING

from adt_core.errors import InvalidInput
from adt_core.objects.types import ObjectType, object_type

if TYPE_CHECKING:
    from adt_core.services.rap import Publication


def expect_type(type: str, wanted: ObjectType) -> None:
    if object_type(type) is not wanted:
        raise InvalidInput(f"This action takes the name of a {wanted.name}, not of a {type}.")


def publication_lines(result: "Publication") -> list[str]:
    state = "published" if result.published else "unpublished"
    verb = "is now" if result.changed else "was already"
    lines = [f"{result.ref} ({result.protocol}) {verb} {state}."]
    for each in result.addresses:
        lines += [f"URL: {each.url}", *([f"Preview: {each.preview}"] if each.preview else [])]
    return [*lines, *result.notes]
