"""The names that an object's sources use, in ABAP, CDS or a behavior definition."""

from collections.abc import Sequence

from adt_core.abap.dependencies import (
    Dependency,
    behavior_dependencies,
    cds_dependencies,
    dependencies,
)
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import Content


def uses(ref: ObjectRef, texts: Sequence[str]) -> list[Dependency]:
    """What the parts of an object name, whichever language they are in."""
    if ref.type.content is Content.ABAP:
        return dependencies(*texts)
    is_behavior = ref.type is types.BEHAVIOR_DEFINITION
    return (behavior_dependencies if is_behavior else cds_dependencies)(texts[0])


def design_parts(ref: ObjectRef) -> list[str]:
    """The parts of an object without its test include, whose uses are no dependencies."""
    return [part for part in ref.type.parts if part != "testclasses"]
