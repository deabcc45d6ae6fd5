"""Short dumps."""

from adt_core.objects.refs import Location
from adt_core.ops.dumps import DumpEntry
from adt_core.ops.dumps_text import Chapter
from adt_core.ops.periods import TimeBound
from adt_core.services.dumps._service import Dump, DumpFamilies, DumpFamily, DumpList, Dumps

__all__ = [
    "Chapter",
    "Dump",
    "DumpEntry",
    "DumpFamilies",
    "DumpFamily",
    "DumpList",
    "Dumps",
    "Location",
    "TimeBound",
]
