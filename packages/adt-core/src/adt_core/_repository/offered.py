"""What an object offers to others, whichever language it is in."""

from adt_core.abap.components import Offer, cds_components, function_components, type_components
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef


def has_components(ref: ObjectRef) -> bool:
    kind = ref.type
    has_elements = kind.is_global_type and kind.content is types.Content.DDL
    return kind.is_object_oriented or kind.has_signature or has_elements


def components(ref: ObjectRef, main: str) -> dict[str, Offer]:
    """The members or elements in its main source, by name. A function module is its own."""
    if ref.type.is_object_oriented:
        return type_components(main)
    if ref.type.has_signature:
        return function_components(main)
    return cds_components(main) if has_components(ref) else {}
