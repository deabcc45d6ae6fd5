"""Reading everything that is not plain source."""

from adt_core._repository.sources import Wanted
from adt_core._write.model import ChangeResult
from adt_core.objects.naming import TypeName
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import ObjectType
from adt_core.ops.documents.models import (
    AuthorizationField,
    BadiImplementation,
    BoundService,
    DataElement,
    DocumentHeader,
    Domain,
    DomainValue,
    Enhancement,
    KnowledgeDocument,
    LockedTable,
    LockObject,
    LockParameter,
    MessageClass,
    MessageText,
    NamedObject,
    ServiceBinding,
    TableType,
    Transaction,
    View,
    ViewField,
)
from adt_core.ops.documents.text_elements import TextElement
from adt_core.ops.filestore import Application, FolderEntry
from adt_core.ops.plug_ins import EnhancementOption
from adt_core.ops.server_driven import ServerDrivenObject
from adt_core.ops.states import ApiState, FeatureToggle, ReleaseContract, ToggleState
from adt_core.services.documents._classic import SearchHelp, SearchHelpParameter
from adt_core.services.documents._service import Documents, TextElements

__all__ = [
    "ApiState",
    "Application",
    "AuthorizationField",
    "BadiImplementation",
    "BoundService",
    "ChangeResult",
    "DataElement",
    "DocumentHeader",
    "Documents",
    "Domain",
    "DomainValue",
    "Enhancement",
    "EnhancementOption",
    "FeatureToggle",
    "FolderEntry",
    "KnowledgeDocument",
    "LockObject",
    "LockParameter",
    "LockedTable",
    "MessageClass",
    "MessageText",
    "NamedObject",
    "ObjectRef",
    "ObjectType",
    "ReleaseContract",
    "SearchHelp",
    "SearchHelpParameter",
    "ServerDrivenObject",
    "ServiceBinding",
    "TableType",
    "TextElement",
    "TextElements",
    "ToggleState",
    "Transaction",
    "TypeName",
    "View",
    "ViewField",
    "Wanted",
]
