"""Table contents and SQL."""

from adt_core.ops.data import Column, Table
from adt_core.services.data._batch import QueryBatchResult, QueryResult
from adt_core.services.data._batch_input import BatchQuery
from adt_core.services.data._directory import DirectoryEntry, DirectoryResult
from adt_core.services.data._evidence import row_count, table_lines
from adt_core.services.data._service import Data
from adt_core.services.data._table_objects import BorMethod, BorSource, ReportVariant
from adt_core.services.data._value_help import DomainValue, ValueHelp

__all__ = [
    "BatchQuery",
    "BorMethod",
    "BorSource",
    "Column",
    "Data",
    "DirectoryEntry",
    "DirectoryResult",
    "DomainValue",
    "QueryBatchResult",
    "QueryResult",
    "ReportVariant",
    "Table",
    "ValueHelp",
    "row_count",
    "table_lines",
]
