"""The metadata document that every object has at its own URI."""

from functools import partial

from attrs import frozen

from adt_core.errors import NotFound, UnexpectedReply
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN
from adt_core.wire import xml
from adt_core.wire.http import VENDOR, Request, Response, get
from adt_core.wire.operation import Effect, Operation

UNKNOWN_AUTHOR = "somebody unknown"


@frozen(kw_only=True)
class PartInfo:
    """The state of one class include, or of text elements."""

    name: str
    is_active: bool
    changed_at: str
    changed_by: str


@frozen(kw_only=True)
class ObjectInfo:
    """What SAP says about an object. Times are in ISO 8601."""

    ref: ObjectRef
    package: str
    description: str = ""
    is_active: bool
    """False while a draft waits for activation."""
    language: str = ""
    """The original one."""
    text_language: str = ""
    """The one in which SAP has served its texts."""
    language_version: str = ""
    responsible: str = ""
    created_at: str = ""
    created_by: str = ""
    changed_at: str = ""
    changed_by: str = ""
    parts: tuple[PartInfo, ...] = ()
    fixed_point_arithmetic: bool = False
    category: str = ""
    """Of a class, such as `behaviorPool`."""
    root_entity: str = ""
    """The behavior definition that a behavior pool implements."""
    processing_type: str = ""
    """Of a function module: `normal`, `rfc` or `update`."""
    update_task_kind: str = ""
    """Of an update module, such as `startImmediate`."""
    transformation_type: str = ""
    """`XSLTProgram` or `SimpleTransformation`."""

    @property
    def drafts(self) -> dict[str, str]:
        """The parts that have an unactivated version, and who saved it."""
        states: dict[str, PartInfo | ObjectInfo] = {part.name: part for part in self.parts} or {
            MAIN: self
        }
        return {name: state.changed_by for name, state in states.items() if not state.is_active}

    def drafts_of_others(self, user: str) -> dict[str, str]:
        named = {part: author or UNKNOWN_AUTHOR for part, author in self.drafts.items()}
        return {part: author for part, author in named.items() if author.upper() != user.upper()}


def metadata_request(ref: ObjectRef, version: str) -> Request:
    """A server-driven object names its package only under its own media type."""
    accept = VENDOR + ref.type.media_type if ref.type.is_server_driven else "*/*"
    return get(ref.uri, {"version": version}, accept=accept)


def read_info(ref: ObjectRef) -> Operation[ObjectInfo]:
    return Operation(metadata_request(ref, "inactive"), partial(decode_info, ref), Effect.READ)


def decode_info(ref: ObjectRef, response: Response) -> ObjectInfo:
    if not response.body.strip():
        raise NotFound(f"SAP has no metadata for {ref}.")
    root = xml.parse(response.body)
    if not root["adtcore:name"]:  # The root element differs by type, so its name tells nothing.
        raise UnexpectedReply(f"SAP's answer is not the metadata of {ref}.")
    parts = tuple(part_info(node["includeType"], node) for node in root.children("include"))
    return ObjectInfo(
        ref=ref,
        package=(
            root.child("adtcore:packageRef")["adtcore:name"]
            or root.child("adtcore:containerRef")["adtcore:packageName"]
        ).upper(),
        description=root["adtcore:description"],
        is_active=is_active(root) and all(part.is_active for part in parts),
        language=root["adtcore:masterLanguage"],
        text_language=root["adtcore:language"],
        language_version=root["adtcore:abapLanguageVersion"],
        responsible=root["adtcore:responsible"],
        created_at=root["adtcore:createdAt"],
        created_by=root["adtcore:createdBy"],
        changed_at=root["adtcore:changedAt"],
        changed_by=root["adtcore:changedBy"],
        parts=parts,
        fixed_point_arithmetic=root["fixPointArithmetic"] == "true",
        category=root["category"],
        root_entity=root.child("rootEntityRef")["adtcore:name"].upper(),
        processing_type=root["processingType"],
        update_task_kind=root["updateTaskKind"],
        transformation_type=root["transformationType"],
    )


def part_info(name: str, node: xml.Node) -> PartInfo:
    return PartInfo(
        name=name,
        is_active=is_active(node),
        changed_at=node["adtcore:changedAt"],
        changed_by=node["adtcore:changedBy"],
    )


def is_active(node: xml.Node) -> bool:
    return node["adtcore:version"] in {"active", ""}
