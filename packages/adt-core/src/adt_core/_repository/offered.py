"""What an object offers to others, whichever language it is in."""

from adt_core.abap.components import Component, abap_components, cds_components
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef


def has_components(ref: ObjectRef) -> bool:
    kind = ref.type
    has_elements = kind.is_global_type and kind.content is types.Content.DDL
    return kind.is_object_oriented or kind.has_signature or has_elements


def components(ref: ObjectRef, main: str) -> dict[str, Component]:
    """The members or elements in its main source, by name. A function module is its own."""
    if not has_components(ref):
        return {}
    return abap_components(main) if ref.type.content is types.Content.ABAP else cds_components(main)
