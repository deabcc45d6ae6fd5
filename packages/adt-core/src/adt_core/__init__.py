"""An async SDK for SAP's ABAP Development Tools (ADT) REST API. Start with `connect`.

Here are the client, its configuration and policy, and the types that several services share.
Each service's own types are in its module, such as `adt_core.services.objects`, and the errors
are in `adt_core.errors`.
"""

from typing import TYPE_CHECKING

from adt_core import errors
from adt_core._gate.changes_made import changes_made
from adt_core._util import lazy
from adt_core._util.log import log
from adt_core._util.outages import outages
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
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import ObjectType, Verb, type_names
from adt_core.policy import Grant, Policy
from adt_core.proposal import Decision, Proposal, ReviewItem
from adt_core.wire.http import Request, Response, Transport
from adt_core.wire.operation import Effect, Operation

if TYPE_CHECKING:
    from adt_core import blocking
    from adt_core._context.pool import Pool
    from adt_core._context.reads import RevocableReads, revocable_reads
    from adt_core._repository.sources import Source
    from adt_core._write.batch import BatchResult
    from adt_core._write.model import ActivationReport, ChangeResult, PartChange, WriteOptions
    from adt_core._write.new_object import NewObject
    from adt_core.client import Client, connect
    from adt_core.ops.checks import CheckReport
else:
    __getattr__ = lazy.attributes(
        __name__,
        ActivationReport="_write.model",
        BatchResult="_write.batch",
        ChangeResult="_write.model",
        CheckReport="ops.checks",
        Client="client",
        NewObject="_write.new_object",
        PartChange="_write.model",
        Pool="_context.pool",
        Source="_repository.sources",
        WriteOptions="_write.model",
        connect="client",
        RevocableReads="_context.reads",
        revocable_reads="_context.reads",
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
    "Effect",
    "Grant",
    "NewObject",
    "ObjectRef",
    "ObjectType",
    "Operation",
    "PartChange",
    "Policy",
    "Pool",
    "Proof",
    "Proposal",
    "Request",
    "Response",
    "ReviewItem",
    "RevocableReads",
    "Secret",
    "Source",
    "Storage",
    "SystemConfig",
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
    "outages",
    "revocable_reads",
    "spelling",
    "store_secret",
    "type_names",
]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
