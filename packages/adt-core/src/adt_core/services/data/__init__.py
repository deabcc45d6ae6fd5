"""Table contents and SQL."""

from adt_core.ops.data import Column, Table
from adt_core.services.data._batch import BatchItem, BatchResult
from adt_core.services.data._batch_input import BatchQuery
from adt_core.services.data._directory import DirectoryEntry, DirectoryResult
from adt_core.services.data._evidence import row_count, table_lines
from adt_core.services.data._service import Data
from adt_core.services.data._table_objects import BorMethod, BorSource, Variant
from adt_core.services.data._value_help import FixedValue, ValueHelp

__all__ = [
    "BatchItem",
    "BatchQuery",
    "BatchResult",
    "BorMethod",
    "BorSource",
    "Column",
    "Data",
    "DirectoryEntry",
    "DirectoryResult",
    "FixedValue",
    "Table",
    "ValueHelp",
    "Variant",
    "row_count",
    "table_lines",
]
