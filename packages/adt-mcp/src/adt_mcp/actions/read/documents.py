"""SAPRead: the objects that are not plain source."""

import re
from typing import TYPE_CHECKING, Any, Literal

from adt_core import Effect
from adt_core.errors import InvalidInput
from adt_core.objects import types
from adt_core.objects.types import ObjectType
from adt_mcp import tools
from adt_mcp.declare import Call, InLanguage, action, arg, arguments
from adt_mcp.render import compact, cut
from adt_mcp.reply import Reply

if TYPE_CHECKING:
    from adt_core.services.documents import DocumentHeader

_LISTED_APPLICATIONS = 200
_LISTED_NODES = 40


def _aliases(row: ObjectType) -> tuple[str, ...]:
    return tuple(name for name in (row.code, *row.aliases) if name != row.name)


def _version_notes(found: "DocumentHeader", asked: str) -> list[str]:
    if asked == "inactive" and not found.has_draft:
        return ["No inactive draft exists for this object; this is the active version."]
    if asked == "active" and found.version == "inactive":
        return ["It has no active version yet; this is its draft."]
    if asked == "active" and found.has_draft:
        return ["An inactive draft exists: read it with version=inactive."]
    return []


def _data(found: "DocumentHeader", asked: str = "auto", *notes: str) -> dict[str, Any]:
    data: dict[str, Any] = compact(found)
    del data["version"], data["hasDraft"]
    data.pop("leftOut", None)
    said = [*_version_notes(found, asked), *filter(None, notes)]
    draft = {"inactive": True} if found.version == "inactive" else {}
    return ({"notes": said} if said else {}) | data | draft


@arguments
class _Named:
    name: str = arg("", more="Object name.")


@arguments
class _Versioned(InLanguage, _Named):
    version: Literal["active", "inactive", "auto"] = arg(
        "", default="active", more="`auto` is the draft if there is one."
    )


@action(
    tools.READ,
    "DOMA",
    needs=Effect.READ,
    aliases=_aliases(types.DOMAIN),
    example={"name": "ZORDER_STATUS"},
    listed="",
)
class ReadDomain(_Versioned):
    """Domain.

    Its data type, length, fixed values and value table, as JSON. Empty values are left out.
    """

    async def run(self, call: Call) -> Reply:
        found = await call.sap.documents.domain(self.name, version=self.version)
        return Reply.json(_data(found, self.version))


@action(
    tools.READ,
    "DTEL",
    needs=Effect.READ,
    aliases=_aliases(types.DATA_ELEMENT),
    example={"name": "ZORDER_STATE"},
    listed="",
)
class ReadDataElement(_Versioned):
    """Data element.

    Its type, labels and search help, as JSON.
    """

    async def run(self, call: Call) -> Reply:
        found = await call.sap.documents.data_element(self.name, version=self.version)
        return Reply.json(_data(found, self.version))


@action(
    tools.READ,
    "TTYP",
    needs=Effect.READ,
    aliases=_aliases(types.TABLE_TYPE),
    example={"name": "ZORDER_TAB"},
    listed="",
)
class ReadTableType(_Versioned):
    """Table type.

    Its row type, access type and primary key, as JSON.
    """

    async def run(self, call: Call) -> Reply:
        found = await call.sap.documents.table_type(self.name, version=self.version)
        return Reply.json(_data(found, self.version))


@action(
    tools.READ,
    "ENQU",
    needs=Effect.READ,
    aliases=_aliases(types.LOCK_OBJECT),
    example={"name": "EZORDERS"},
    listed="",
)
class ReadLockObject(_Versioned):
    """Lock object.

    Its tables, lock modes, parameters and generated function modules, as JSON.
    """

    async def run(self, call: Call) -> Reply:
        found = await call.sap.documents.lock_object(self.name, version=self.version)
        return Reply.json(_data(found, self.version))


@action(
    tools.READ,
    "MSAG",
    needs=Effect.READ,
    aliases=_aliases(types.MESSAGE_CLASS),
    example={"name": "ZORDER_MSG"},
    listed="",
)
class ReadMessageClass(InLanguage, _Named):
    """Messages.

    The first 50 long texts are included. `documented` marks a message whose long text is not.
    """

    include: str | None = arg("", default=None, more="Only these numbers, such as `5,10-19`.")

    async def run(self, call: Call) -> Reply:
        found = await call.sap.documents.message_class(self.name, numbers=self._numbers())
        unread = sum(m.documented and m.long_text is None for m in found.messages)
        note = (
            f"{unread} long text(s) were not read: SAP did not give them, or there are over 50."
            " Ask for fewer, as in include=100-119."
        )
        data = _data(found, "auto", note if unread else "")
        for message in data.setdefault("messages", []):
            if "longText" in message or not message["documented"]:
                del message["documented"]
        return Reply.json(data)

    def _numbers(self) -> set[int] | None:
        if not self.include:
            return None
        numbers: set[int] = set()
        for item in self.include.replace(" ", "").split(","):
            if not (span := re.fullmatch(r"([0-9]{1,3})(?:-([0-9]{1,3}))?", item)):
                raise InvalidInput("For MSAG, include lists message numbers, such as 5,10-19.")
            low, high = sorted((int(span[1]), int(span[2] or span[1])))
            numbers.update(range(low, high + 1))
        return numbers


@action(
    tools.READ,
    "SRVB",
    needs=Effect.READ,
    aliases=_aliases(types.SERVICE_BINDING),
    example={"name": "ZUI_ORDER_O4"},
    listed="",
)
class ReadBinding(_Versioned):
    """Service binding.

    Its OData version, category, service definition and whether it is published, as JSON. A
    published service has its url, and for UI the link to its preview.
    """

    async def run(self, call: Call) -> Reply:
        found = await call.sap.documents.service_binding(self.name, version=self.version)
        data = _data(found, self.version)
        data["type"] = types.SERVICE_BINDING.code
        first, *more = data.pop("services", [{}])
        return Reply.json(data | first | ({"furtherServices": more} if more else {}))


@action(
    tools.READ,
    "SKTD",
    needs=Effect.READ,
    aliases=_aliases(types.DOCUMENTATION),
    example={"name": "ZI_ORDER"},
)
class ReadDocumentation(_Versioned):
    """Markdown docs.

    The knowledge transfer document of the object of this name. The text of a node, such as a
    field, follows a line `<!-- node: ID -->`, here and in the `source` that you write.
    """

    async def run(self, call: Call) -> Reply:
        found = await call.sap.documents.knowledge_document(self.name, version=self.version)
        notes = _version_notes(found, self.version)
        if not found.markdown:
            nodes = ", ".join(cut(found.nodes, _LISTED_NODES, "more"))
            notes.append(f"The document exists, but is empty. Its nodes: {nodes or 'none'}.")
        return Reply("\n".join([*(f"[{note}]" for note in notes), found.markdown]), found)


@action(
    tools.READ,
    "AUTH",
    needs=Effect.READ,
    aliases=_aliases(types.AUTHORIZATION_FIELD),
    example={"name": "ACTVT"},
)
class ReadAuthorizationField(_Named):
    """Authorization field.

    Its data element (`rollName`), domain and check table, as JSON.
    """

    async def run(self, call: Call) -> Reply:
        return Reply.json(_data(await call.sap.documents.authorization_field(self.name)))


@action(
    tools.READ,
    "ENHO",
    needs=Effect.READ,
    aliases=(*_aliases(types.ENHANCEMENT), "ENHO/XHH", "ENHO/XH"),
    example={"name": "ZORDER_CHECKS"},
    listed="",
)
class ReadEnhancement(_Versioned):
    """Enhancement.

    What it enhances, and its BAdI implementations or the source of a plug-in, as JSON.
    """

    async def run(self, call: Call) -> Reply:
        found = await call.sap.documents.enhancement(self.name, version=self.version)
        return Reply.json(_data(found, self.version))


@action(
    tools.READ,
    "ENHANCEMENT_OPTIONS",
    needs=Effect.READ,
    example={"name": "ZORDER_REPORT"},
    hidden=True,
)
class ReadEnhancementOptions(_Named):
    """The places for a source code plug-in.

    A `fullName` is the `enhancementOption` with which SAPWrite creates an ENHO.
    """

    object_type: str = arg("Type of name.", default="PROG", more="PROG, FUGR or CLAS.")

    async def run(self, call: Call) -> Reply:
        found = await call.sap.documents.enhancement_options(self.object_type, self.name)
        return Reply.json(compact(found))


@action(
    tools.READ,
    "FEATURE_TOGGLE",
    needs=Effect.READ,
    aliases=("FTG2", "FTG2/FT"),
    example={"name": "ZNEW_PRICING"},
    listed="",
)
class ReadFeatureToggle(_Named):
    """The states of a feature toggle.

    Per client and per user, as JSON.
    """

    async def run(self, call: Call) -> Reply:
        return Reply.json(compact(await call.sap.documents.feature_toggle(self.name)))


@action(
    tools.READ,
    "VIEW",
    needs=Effect.READ,
    may=Effect.DATA | Effect.SQL,
    aliases=("VIEW/DV",),
    example={"name": "V_USR_NAME"},
    listed="",
)
class ReadView(_Named):
    """DDIC view.

    Its description and package. Its fields come from table DD27S, where data may be read.
    """

    async def run(self, call: Call) -> Reply:
        found = await call.sap.documents.view(self.name)
        note = f"The fields are left out. {found.left_out}" if found.left_out else ""
        return Reply.json(_data(found, "auto", note))


@action(
    tools.READ,
    "TRAN",
    needs=Effect.READ,
    may=Effect.DATA | Effect.SQL,
    aliases=("TRAN/T", "transaction"),
    example={"name": "ZORDER_LIST"},
    listed="",
)
class ReadTransaction(_Named):
    """Transaction.

    Its description and package. Its program comes from table TSTC, where data may be read.
    """

    async def run(self, call: Call) -> Reply:
        found = await call.sap.documents.transaction(self.name)
        note = "" if found.program else "It has no program: a parameter or OO transaction."
        if found.left_out:
            note = f"The program is left out. {found.left_out}"
        data = _data(found, "auto", note)
        return Reply.json({"code" if key == "name" else key: item for key, item in data.items()})


@action(
    tools.READ,
    "SHLP",
    needs=Effect.DATA,
    may=Effect.SQL,
    aliases=("SHLP/DH", "searchhelp"),
    example={"name": "H_T005"},
    listed="",
)
class ReadSearchHelp(_Named):
    """Search help.

    What it selects from, its parameters and the helps that it includes, as JSON. They come from
    the dictionary's tables, so table data must be readable.
    """

    async def run(self, call: Call) -> Reply:
        return Reply.json(compact(await call.sap.documents.search_help(self.name)))


@action(tools.READ, "BSP", needs=Effect.READ, aliases=("WAPA", "WAPA/WO", "UI5"), example={})
class ReadApplication:
    """UI5 apps; include is a path.

    Without a name, or with a * in it, the applications. Else a folder's entries or a file's text.
    """

    name: str = arg("", default="*", more="The application.")
    include: str = arg("", default="", more="The path of a folder or file in it.")

    async def run(self, call: Call) -> Reply:
        if "*" in self.name:
            if self.include:
                raise InvalidInput("To read a path, give the name of one application.")
            found = await call.sap.documents.ui5_applications(self.name)
            data = {"total": len(found), "applications": compact(found[:_LISTED_APPLICATIONS])}
            if len(found) > _LISTED_APPLICATIONS:
                data["notes"] = ["The list is cut. Narrow it with a name such as Z*."]
            return Reply.json(data)
        content = await call.sap.documents.ui5_content(self.name, self.include)
        if isinstance(content, list):
            return Reply.json(compact(content))
        try:
            return Reply(content.decode("utf-8-sig") or "[The file is empty.]")
        except UnicodeDecodeError:
            return Reply(f"[{self.include} is not UTF-8 text. It has {len(content):,} bytes.]")


@arguments
class OfAnyType(_Named):
    """An object whose type is optional."""

    object_type: str | None = arg("Type of name.", default=None, more="Searched for if left out.")


@action(tools.READ, "API_STATE", needs=Effect.READ, example={"name": "ZCL_ORDER"}, listed="")
class ReadApiState(OfAnyType):
    """Release state.

    Its state under each of the contracts C0 to C4, with the successors of a deprecated object.
    """

    async def run(self, call: Call) -> Reply:
        found = await call.sap.documents.api_state(self.object_type, self.name)
        return Reply.json({"usableInCloud": found.usable_in_cloud} | compact(found))


@action(
    tools.READ, "TEXT_ELEMENTS", needs=Effect.READ, example={"name": "ZORDER_REPORT"}, listed=""
)
class ReadTextElements(InLanguage, OfAnyType):
    """Text pool.

    The text symbols, selection texts and list headings of a program, class or function group.
    """

    async def run(self, call: Call) -> Reply:
        found = await call.sap.documents.text_elements(self.object_type, self.name)
        texts = {"selections": found.selections, "headings": [x for x in found.headings if x.text]}
        return Reply.json(
            {"name": found.ref.name, "type": found.ref.type.name, "symbols": compact(found.symbols)}
            | {category: compact(entries) for category, entries in texts.items() if entries}
        )
