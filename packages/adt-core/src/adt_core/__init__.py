"""An async SDK for SAP's ABAP Development Tools (ADT) REST API. Start with `connect`."""

from typing import TYPE_CHECKING

from adt_core import errors
from adt_core._gate.changes_made import changes_made
from adt_core._util import lazy
from adt_core._util.log import log
from adt_core._util.progress import on_progress
from adt_core._util.spelling import spelling
from adt_core.config import (
    Config,
    Credentials,
    Proof,
    Secret,
    Storage,
    SystemConfig,
    TokenCallback,
    forget_secret,
    load_config,
    store_secret,
)
from adt_core.errors import AdtError
from adt_core.objects.refs import Location, ObjectRef
from adt_core.objects.types import ObjectType, Verb, type_names
from adt_core.policy import Grant, Policy
from adt_core.proposal import Decision, Proposal, ReviewItem
from adt_core.wire.http import Request, Response, Transport
from adt_core.wire.operation import Effect, Operation

if TYPE_CHECKING:
    from adt_core import blocking
    from adt_core._context.baselines import provisional_reads, revocable_reads
    from adt_core._context.pool import Pool
    from adt_core._repository.sources import Source
    from adt_core._write.batch import BatchResult
    from adt_core._write.create import NewObject
    from adt_core._write.model import (
        ActivationReport,
        ChangeResult,
        ObjectActivation,
        PartChange,
        WriteOptions,
    )
    from adt_core.abap.signature import FunctionParameter, ParameterKind
    from adt_core.client import Client, connect
    from adt_core.ops.activation import Draft
    from adt_core.ops.checks import CheckReport, Message
    from adt_core.ops.metadata import ObjectInfo
    from adt_core.ops.search import Hit
    from adt_core.services.logon import LogonStatus
    from adt_core.services.objects import EditOptions, Excerpt
    from adt_core.services.search import SearchResult
    from adt_core.services.system import SystemInfo
else:
    __getattr__ = lazy.attributes(
        __name__,
        ActivationReport="_write.model",
        BatchResult="_write.batch",
        ChangeResult="_write.model",
        CheckReport="ops.checks",
        Client="client",
        Draft="ops.activation",
        EditOptions="services.objects",
        Excerpt="services.objects",
        FunctionParameter="abap.signature",
        Hit="ops.search",
        LogonStatus="services.logon",
        Message="ops.checks",
        NewObject="_write.create",
        ObjectActivation="_write.model",
        ObjectInfo="ops.metadata",
        ParameterKind="abap.signature",
        PartChange="_write.model",
        Pool="_context.pool",
        SearchResult="services.search",
        Source="_repository.sources",
        SystemInfo="services.system",
        WriteOptions="_write.model",
        connect="client",
        provisional_reads="_context.baselines",
        revocable_reads="_context.baselines",
    )

__all__ = [
    "ActivationReport",
    "AdtError",
    "BatchResult",
    "ChangeResult",
    "CheckReport",
    "Client",
    "Config",
    "Credentials",
    "Decision",
    "Draft",
    "EditOptions",
    "Effect",
    "Excerpt",
    "FunctionParameter",
    "Grant",
    "Hit",
    "Location",
    "LogonStatus",
    "Message",
    "NewObject",
    "ObjectActivation",
    "ObjectInfo",
    "ObjectRef",
    "ObjectType",
    "Operation",
    "ParameterKind",
    "PartChange",
    "Policy",
    "Pool",
    "Proof",
    "Proposal",
    "Request",
    "Response",
    "ReviewItem",
    "SearchResult",
    "Secret",
    "Source",
    "Storage",
    "SystemConfig",
    "SystemInfo",
    "TokenCallback",
    "Transport",
    "Verb",
    "WriteOptions",
    "blocking",
    "changes_made",
    "connect",
    "errors",
    "forget_secret",
    "load_config",
    "log",
    "on_progress",
    "provisional_reads",
    "revocable_reads",
    "spelling",
    "store_secret",
    "type_names",
]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
