"""SAPWrite: whole objects."""

from typing import TYPE_CHECKING, Any, ClassVar, Literal

from adt_core import Effect, Verb, type_names
from adt_core.errors import InvalidInput
from adt_core.objects.types import CLASS, SERVER_DRIVEN, TYPES, Content, ObjectType, object_type
from adt_mcp import render, tools
from adt_mcp.actions.write._fields import Attributes, DocumentFields, TextLines
from adt_mcp.declare import Call, InSet, action, arg, arguments
from adt_mcp.reply import Reply

if TYPE_CHECKING:
    from adt_core import WriteOptions
    from adt_core.services.objects import EditOptions, FunctionParameter

_LINT = "false saves despite new errors from abaplint, which runs once it is installed."


_UNLISTED = [row.name for row in SERVER_DRIVEN if row.name not in {"NROB", "APLO"}]
_LISTED = [name for name in type_names(Verb.CREATE) if name not in _UNLISTED]


def _rows(type: str) -> list[ObjectType]:
    """What a type can stand for: an ENHO has either fields or source."""
    name = object_type(type).name
    return [row for row in TYPES if row.name == name]


@arguments
class Writing(InSet):
    """The parameters of every change."""

    transport: str | None = arg("Default: the one that holds it.", default=None)
    dry_run: bool = arg("Check and diff only.", default=False)


@arguments
class Named:
    """One object."""

    type: str = arg(" ".join(_LISTED), more=f"Also {' '.join(_UNLISTED)}.")
    name: str = arg("", more="Object name.")
    group: str | None = arg("Function group.", default=None, more="Of a FUNC or an INCL.")


@arguments
class Checked(Writing):
    """The parameters of a change that leaves drafts."""

    activate: bool = arg("", default=False, more="Activate afterwards.")
    check_before_write: bool | None = arg(
        "", default=None, more="false saves despite new syntax errors."
    )
    preflight_before_write: bool = arg(
        "", default=True, more="Our own checks of CDS and RAP rules."
    )
    lint_before_write: bool | None = arg("", default=None, more=_LINT)
    main_program: str | None = arg("", default=None, more="For an INCL used by several programs.")

    @property
    def options(self) -> "WriteOptions":
        return {
            "transport": self.transport,
            "dry_run": self.dry_run,
            "activate": self.activate,
            "check": self.check_before_write,
            "preflight": self.preflight_before_write,
            "lint": self.lint_before_write,
            "main_program": self.main_program,
        }


@arguments
class Change(Checked, Named):
    """The parameters of a change to one object."""


@arguments
class WithBaseText:
    """The text that a change is based on."""

    expected_hash: str | None = arg(
        "From your last read or change of these lines, if it gave one.",
        default=None,
        more="Names the text that you based this on. Without it, that is the nearest in content"
        " among those you read or wrote, and lines that some of those lack are not replaced.",
    )
    overwrite: bool = arg(
        "Scripts only.", default=False, more="Replaces what SAP holds, even if you never read it."
    )


@arguments
class SourceChange(WithBaseText, Change):
    """The parameters of a change to existing source."""

    include: str | None = arg(f"CLAS: {' '.join(CLASS.includes)}.", default=None)

    @property
    def edit_options(self) -> "EditOptions":
        from adt_core.services.objects import EditOptions

        return EditOptions(
            **self.options,
            include=self.include,
            group=self.group,
            expected_hash=self.expected_hash,
            overwrite=self.overwrite,
        )


@arguments
class WithSource:
    """Text, given as it is or in a file."""

    source: str | None = arg("", default=None, more="The text.")
    source_file: str | None = arg("In place of source.", default=None, more="Under SAP_FILE_ROOTS.")

    async def text(self, call: Call, *, required: bool = True) -> str:
        if self.source and self.source_file:
            raise InvalidInput("Give source or sourceFile, not both.")
        text = (
            await call.sap.objects.read_file(self.source_file) if self.source_file else self.source
        )
        if required and not (text or "").strip():
            raise InvalidInput(f"{call.action.id} needs source, or a sourceFile that is not empty.")
        return text or ""


@arguments
class Parameter:
    """A parameter or an exception of a function module."""

    kind: Literal["importing", "exporting", "changing", "tables", "exceptions", "raising"] = arg(
        "", more="Its section of the signature."
    )
    name: str = arg("", more="Of the parameter or exception.")
    type: str = arg("", default="", more="Such as STRING.")
    by_value: bool = arg("", default=False, more="Pass it as VALUE(name).")
    default: str = arg("", default="", more="An ABAP literal or constant.")
    optional: bool = arg("", default=False, more="The caller may leave it out.")


@arguments
class Contents(Attributes, DocumentFields, WithSource):
    """What an object consists of."""

    description: str | None = arg("", default=None, more="On create, the default is the name.")
    parameters: list[Parameter] | None = arg("FUNC signature.", default=None)

    @property
    def signature(self) -> "list[FunctionParameter] | None":
        from adt_core.services.objects import FunctionParameter, ParameterKind

        return [
            FunctionParameter(
                ParameterKind(p.kind), p.name, p.type, p.by_value, p.default, p.optional
            )
            for p in self.parameters or []
        ] or None

    def signature_for(self, type: str) -> "list[FunctionParameter] | None":
        """The given signature if `type` has one: models fill in unused ones too."""
        return self.signature if object_type(type).has_signature else None

    def fields_for(self, type: str) -> dict[str, Any]:
        """The given fields of the kind that `type` has: models fill in unused ones too."""
        given: dict[str, Any] = {}
        for row in _rows(type):
            given |= self.fields if row.content is Content.DOCUMENT else self.attributes_for(row)
        return given


@arguments
class WholeObject:
    """Parameters of small edits, which an action on a whole object refuses.

    Ignoring them would change far more than was meant.
    """

    method: str | None = arg("", default=None, more="Refused: this is for whole objects.")
    unit: str | None = arg("", default=None, more="Refused, like `method`.")
    local_class: str | None = arg("", default=None, more="Refused, like `method`.")

    def refuse_parts(self, hint: str, include: str | None = None) -> None:
        named = self.method or self.unit or self.local_class
        if named or (include or "main").strip().lower() != "main":
            raise InvalidInput(
                f"This takes the whole, but {named or include} is named. Nothing was changed.",
                hint=hint,
            )


@action(
    tools.WRITE,
    "create",
    needs=Effect.WRITE,
    example={"type": "PROG", "name": "ZHELLO", "source": "REPORT zhello.\nWRITE 'Hello'."},
    listed="From source, or fields",
)
class Create(WholeObject, TextLines, Contents, Change):
    """A new object, from source or fields.

    A transportable package needs `transport`; the error lists your open requests. SAP checks a
    class, an interface or a CDS view only once it exists, so its draft is kept despite errors.
    The source of a FUNC may be just its body. A report can get its `selectionTexts` at once.
    A TABL whose source is `extend type BASE with NAME { ... }` is an append structure. An ENHO
    takes `enhancementSpot` and `badiImplementations`, or `enhancementOption` and source. Screens,
    GUI statuses, transactions and long texts cannot be written.
    """

    package: str = arg("Default $TMP.", default="$TMP")
    include: str | None = arg(
        "For changes, as in SAPRead.", default=None, more="Refused: create the class first."
    )

    async def run(self, call: Call) -> Reply:
        self.refuse_parts(
            "Create the object; then use update with include, or add_method.", self.include
        )
        result = await call.sap.objects.create(
            self.type,
            self.name,
            await self.text(call, required=False),
            package=self.package,
            description=self.description,
            group=self.group,
            fields=self.fields_for(self.type),
            parameters=self.signature_for(self.type),
            text_elements=self.text_elements,
            **self.options,
        )
        return render.change(result)


@action(
    tools.WRITE,
    "update",
    needs=Effect.WRITE,
    destructive=True,
    example={"type": "PROG", "name": "ZHELLO", "source": "REPORT zhello.\nWRITE 'Hi'."},
)
class Update(WholeObject, Contents, SourceChange):
    """Replace the whole source, or set fields.

    What others changed since you read it is merged in. If both changed the same lines, or you have
    not read what this replaces, nothing is written: the answer shows that text, and the
    `expectedHash` to go on with. Fields that you leave out survive, and so does a function
    module's signature. `description`, `processingType` and `fixPointArithmetic` need no source.
    """

    async def run(self, call: Call) -> Reply:
        self.refuse_parts("For a piece of the source, use edit_method, edit_unit or replace.")
        objects = call.sap.objects
        has_source = any(row.content is not Content.DOCUMENT for row in _rows(self.type))
        described = {"description": self.description} if self.description else {}
        fields = self.fields_for(self.type) | described
        text = await self.text(call, required=has_source and not (self.parameters or fields))
        if has_source and self.source_file:
            result = await objects.upload(
                self.type,
                self.name,
                self.source_file,
                fields=fields,
                parameters=self.signature_for(self.type),
                **self.edit_options,
            )
        else:
            ref = await objects.resolve(self.type, self.name, group=self.group)
            if text or self.parameters or not has_source:
                part = ref.type.part(self.include)
                call.server.require_fully_read((call.sap.config.name, ref, part))
            options = self.edit_options | {"group": ref.group}
            result = await objects.update(
                ref.type,
                ref.name,
                text,
                fields=fields,
                parameters=self.signature_for(self.type),
                **options,
            )
        return render.change(result)


@action(
    tools.WRITE,
    "delete",
    needs=Effect.WRITE,
    destructive=True,
    example={"type": "PROG", "name": "ZHELLO"},
    listed="",
)
class Delete(WholeObject, Writing, Named):
    """A whole object, after confirmation.

    It is refused if the object has changed since you read it. `undo` creates it again.
    """

    expected_hash: str | None = arg("", default=None, more="Of the main source.")
    include: str | None = arg("", default=None, more="Refused: only whole objects are deleted.")

    async def run(self, call: Call) -> Reply:
        hint = "Use delete_method." if self.method else "Use replace, with an empty new text."
        self.refuse_parts(hint, self.include)
        result = await call.sap.objects.delete(
            self.type,
            self.name,
            group=self.group,
            expected_hash=self.expected_hash,
            transport=self.transport,
            dry_run=self.dry_run,
        )
        return render.change(result)


@arguments
class Item(TextLines, Contents, Named):
    """One object of a batch."""

    LISTED: ClassVar = ("type", "name", "source", "description", "package", "transport")

    package: str | None = arg("", default=None, more="Default: the batch's.")
    transport: str | None = arg("", default=None, more="Default: the batch's.")


@action(
    tools.WRITE,
    "batch_create",
    needs=Effect.WRITE,
    example={
        "objects": [
            {"type": "DOMA", "name": "ZSTATUS", "dataType": "CHAR", "length": 1},
            {"type": "DTEL", "name": "ZSTATUS", "typeName": "ZSTATUS", "shortLabel": "Status"},
        ]
    },
)
class BatchCreate(Writing):
    """Create and activate in order.

    Names, packages, transports and fields of all objects are checked before the first is written.
    Their syntax is checked by the activation. The first failure stops the batch; the answer says
    what exists, and gives the id with which `undo` removes it all.
    """

    objects: list[Item] = arg(
        "", more="Each as for create. At most 500; dependencies first.", most=500
    )
    package: str | None = arg("", default=None, more="For objects that name none. Default $TMP.")
    activate: bool = arg("", default=True, more="false leaves drafts.")
    activate_at_end: bool = arg("For objects that refer to each other.", default=False)
    preflight_before_write: bool = arg(
        "", default=True, more="Our own checks of CDS and RAP rules."
    )
    lint_before_write: bool | None = arg("", default=None, more=_LINT)

    async def run(self, call: Call) -> Reply:
        from adt_core import NewObject

        items = [
            NewObject(
                type=item.type,
                name=item.name,
                group=item.group,
                source=await item.text(call, required=False),
                fields=item.fields_for(item.type),
                parameters=item.signature_for(item.type),
                text_elements=item.text_elements,
                description=item.description,
                package=item.package or self.package,
                transport=item.transport,
            )
            for item in self.objects
        ]
        result = await call.sap.objects.create_all(
            items,
            activate_at_end=self.activate_at_end,
            transport=self.transport,
            dry_run=self.dry_run,
            activate=self.activate or self.activate_at_end,
            preflight=self.preflight_before_write,
            lint=self.lint_before_write,
        )
        return render.batch(result)
