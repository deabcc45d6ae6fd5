"""The codecs of the writable document types. A subclass of `Codec` in this folder is found."""

from collections.abc import Mapping
from importlib import import_module
from pkgutil import iter_modules

from adt_core.objects.types import ObjectType
from adt_core.ops.documents.codec import Codec

for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")

CODECS: Mapping[ObjectType, type[Codec]] = {
    codec.row: codec for codec in Codec.__subclasses__() if hasattr(codec, "row")
}
