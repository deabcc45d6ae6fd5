"""Reading, changing, checking and activating repository objects."""

from adt_core._repository.includes import IncludeSize
from adt_core._repository.sources import Source, Wanted
from adt_core._write.batch import BatchResult
from adt_core._write.model import (
    ActivationReport,
    ChangeResult,
    ObjectActivation,
    PartChange,
    WriteOptions,
)
from adt_core._write.new_object import NewObject
from adt_core.abap.outline import Block, Kind
from adt_core.abap.signature import FunctionParameter, ParameterKind
from adt_core.objects.naming import TypeName
from adt_core.objects.refs import Location, ObjectRef
from adt_core.objects.types import ObjectType
from adt_core.ops.activation import Draft
from adt_core.ops.checks import CheckReport, Message
from adt_core.ops.documents.text_elements import TextElement, Texts
from adt_core.ops.metadata import ObjectInfo, PartInfo
from adt_core.ops.source import Version
from adt_core.services.objects._download import Download
from adt_core.services.objects._editing import EditOptions
from adt_core.services.objects._excerpts import Excerpt, Matches, MethodInfo, Outline
from adt_core.services.objects._reading import ReadOptions
from adt_core.services.objects._service import Objects

__all__ = [
    "ActivationReport",
    "BatchResult",
    "Block",
    "ChangeResult",
    "CheckReport",
    "Download",
    "Draft",
    "EditOptions",
    "Excerpt",
    "FunctionParameter",
    "IncludeSize",
    "Kind",
    "Location",
    "Matches",
    "Message",
    "MethodInfo",
    "NewObject",
    "ObjectActivation",
    "ObjectInfo",
    "ObjectRef",
    "ObjectType",
    "Objects",
    "Outline",
    "ParameterKind",
    "PartChange",
    "PartInfo",
    "ReadOptions",
    "Source",
    "TextElement",
    "Texts",
    "TypeName",
    "Version",
    "Wanted",
    "WriteOptions",
]
