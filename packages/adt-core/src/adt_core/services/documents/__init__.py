"""Reading everything that is not plain source."""

from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import ObjectType
from adt_core.ops.documents.models import (
    AuthorizationField,
    BadiImplementation,
    BoundService,
    DataElement,
    Domain,
    Enhancement,
    FixedValue,
    Header,
    KnowledgeDocument,
    Message,
    MessageClass,
    Reference,
    ServiceBinding,
    TableType,
    Transaction,
    View,
    ViewField,
)
from adt_core.ops.documents.text_elements import TextElement
from adt_core.ops.filestore import Application, FolderEntry
from adt_core.ops.server_driven import ServerDrivenObject
from adt_core.ops.states import ApiState, Contract, FeatureToggle, ToggleState
from adt_core.services.documents._service import Documents, TextElements

__all__ = [
    "ApiState",
    "Application",
    "AuthorizationField",
    "BadiImplementation",
    "BoundService",
    "Contract",
    "DataElement",
    "Documents",
    "Domain",
    "Enhancement",
    "FeatureToggle",
    "FixedValue",
    "FolderEntry",
    "Header",
    "KnowledgeDocument",
    "Message",
    "MessageClass",
    "ObjectRef",
    "ObjectType",
    "Reference",
    "ServerDrivenObject",
    "ServiceBinding",
    "TableType",
    "TextElement",
    "TextElements",
    "ToggleState",
    "Transaction",
    "View",
    "ViewField",
]
