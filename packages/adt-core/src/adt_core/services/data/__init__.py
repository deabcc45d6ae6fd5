"""Table contents and SQL."""

from adt_core.abap.sql import Where
from adt_core.objects.refs import ObjectRef
from adt_core.ops.data import Column, Table, Value
from adt_core.services.data._batch import QueryBatchResult, QueryResult
from adt_core.services.data._batch_input import BatchOutput, BatchQuery
from adt_core.services.data._directory import DirectoryEntry, DirectoryResult, DirectorySource
from adt_core.services.data._evidence import row_count, table_lines
from adt_core.services.data._service import Data
from adt_core.services.data._table_objects import BorMethod, BorSource, ReportVariant
from adt_core.services.data._value_help import FixedValue, ValueHelp

__all__ = [
    "BatchOutput",
    "BatchQuery",
    "BorMethod",
    "BorSource",
    "Column",
    "Data",
    "DirectoryEntry",
    "DirectoryResult",
    "DirectorySource",
    "FixedValue",
    "ObjectRef",
    "QueryBatchResult",
    "QueryResult",
    "ReportVariant",
    "Table",
    "Value",
    "ValueHelp",
    "Where",
    "row_count",
    "table_lines",
]
