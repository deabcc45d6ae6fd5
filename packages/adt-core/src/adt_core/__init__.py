"""An async SDK for SAP's ABAP Development Tools (ADT) REST API. Start with `connect`."""

from typing import TYPE_CHECKING

from adt_core import _lazy, errors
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
from adt_core.progress import on_progress
from adt_core.proposal import Decision, Proposal, ReviewItem
from adt_core.runtime.changes_made import changes_made
from adt_core.runtime.log import log
from adt_core.wire.http import Request, Response, Transport
from adt_core.wire.operation import Effect, Operation

if TYPE_CHECKING:
    from adt_core import blocking
    from adt_core.abap.signature import FunctionParameter, ParameterKind
    from adt_core.client import Client, connect
    from adt_core.ops.activation import Draft
    from adt_core.ops.checks import CheckReport, Message
    from adt_core.ops.metadata import ObjectInfo
    from adt_core.ops.search import Hit
    from adt_core.services.activation import ActivationReport, ObjectActivation
    from adt_core.services.baselines import provisional_reads, revocable_reads
    from adt_core.services.editing import EditOptions
    from adt_core.services.logon import LogonStatus
    from adt_core.services.pool import Pool
    from adt_core.services.reading import Excerpt
    from adt_core.services.search import SearchResult
    from adt_core.services.sources import Source
    from adt_core.services.system import SystemInfo
    from adt_core.services.writing.batch import BatchResult
    from adt_core.services.writing.create import NewObject
    from adt_core.services.writing.model import ChangeResult, PartChange, WriteOptions
else:
    __getattr__ = _lazy.attributes(
        __name__,
        ActivationReport="services.activation",
        BatchResult="services.writing.batch",
        ChangeResult="services.writing.model",
        CheckReport="ops.checks",
        Client="client",
        Draft="ops.activation",
        EditOptions="services.editing",
        Excerpt="services.reading",
        FunctionParameter="abap.signature",
        Hit="ops.search",
        LogonStatus="services.logon",
        Message="ops.checks",
        NewObject="services.writing.create",
        ObjectActivation="services.activation",
        ObjectInfo="ops.metadata",
        ParameterKind="abap.signature",
        PartChange="services.writing.model",
        Pool="services.pool",
        SearchResult="services.search",
        Source="services.sources",
        SystemInfo="services.system",
        WriteOptions="services.writing.model",
        connect="client",
        provisional_reads="services.baselines",
        revocable_reads="services.baselines",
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
    "store_secret",
    "type_names",
]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
