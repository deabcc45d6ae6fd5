"""SAPWrite: small edits, for which the caller sends only what changes."""

from typing import TYPE_CHECKING, Literal

from adt_core import Effect
from adt_core.errors import InvalidInput
from adt_core.objects.types import CLASS, object_type
from adt_mcp import render, tools
from adt_mcp.actions.write._fields import TextLines
from adt_mcp.actions.write.objects import Named, SourceChange, WithBaseText, WithSource, Writing
from adt_mcp.declare import Call, action, arg, arguments
from adt_mcp.reply import Reply

if TYPE_CHECKING:
    from adt_core.services.objects import EditOptions

Visibility = Literal["public", "protected", "private"]

_ORDER = {"name": "ZCL_ORDER", "method": "total"}


@arguments
class Replacement:
    """One exact text and what takes its place."""

    old: str = arg("", keep_blank=True, more="Text that occurs once.")
    new: str = arg("", keep_blank=True, more="What takes its place. Empty deletes.")


@action(
    tools.WRITE,
    "replace",
    needs=Effect.WRITE,
    destructive=True,
    example={"type": "CLAS", "name": "ZCL_ORDER", "edits": [{"old": "* 5 /", "new": "* 6 /"}]},
)
class Replace(SourceChange):
    """Exact texts that each occur once.

    All edits land together or none does. An empty new text deletes. If an old text occurs several
    times, the answer lists the places: include more of the surrounding lines, or name the method.
    """

    edits: list[Replacement] = arg("", more="All are made, or none.")
    method: str | None = arg("", default=None, more="CLAS: search only this method's body.")
    local_class: str | None = arg("", default=None, more="Where several have such a method.")

    async def run(self, call: Call) -> Reply:
        pairs = [(edit.old, edit.new) for edit in self.edits]
        options = self.edit_options
        if self.method:  # Models fill these in, although a class has no use for them.
            options |= {"group": None, "main_program": None}
        result = await call.sap.objects.replace(
            self.type, self.name, pairs, method=self.method, local_class=self.local_class, **options
        )
        return render.change(result)


@arguments
class ClassChange(SourceChange):
    """The parameters of a change to a class."""

    type: str = arg("", default="CLAS", more="Only CLAS.")

    def __attrs_post_init__(self) -> None:
        if object_type(self.type) is not CLASS:
            raise InvalidInput(
                "This action changes classes only.", hint="Use replace or edit_unit."
            )

    @property
    def edit_options(self) -> "EditOptions":
        """Without the two that models fill in although a class has no use for them."""
        return super().edit_options | {"group": None, "main_program": None}


@arguments
class MethodChange(ClassChange):
    """The parameters of a change to one method."""

    method: str = arg("", more="Its name. It is also found in local classes and as `zif~name`.")
    local_class: str | None = arg("", default=None, more="Where several have such a method.")


@action(
    tools.WRITE,
    "edit_method",
    needs=Effect.WRITE,
    destructive=True,
    example=_ORDER | {"source": "    result = 0.", "activate": True},
)
class EditMethod(WithSource, MethodChange):
    """source is the body or the METHOD block."""

    async def run(self, call: Call) -> Reply:
        result = await call.sap.objects.replace_method(
            self.name,
            self.method,
            await self.text(call),
            local_class=self.local_class,
            **self.edit_options,
        )
        return render.change(result)


@action(
    tools.WRITE,
    "add_method",
    needs=Effect.WRITE,
    example=_ORDER
    | {
        "method": "METHODS count RETURNING VALUE(result) TYPE i.",
        "source": "    result = lines( items ).",
    },
)
class AddMethod(WithSource, MethodChange):
    """method is a METHODS statement, source the body.

    A bare name declares a method without parameters, and `zif~name` only adds an implementation.
    """

    visibility: Visibility = arg("", default="public", more="The section that declares it.")
    abstract: bool = arg("", default=False, more="No implementation is added.")

    async def run(self, call: Call) -> Reply:
        result = await call.sap.objects.add_method(
            self.name,
            self.method,
            await self.text(call, required=False) or None,
            visibility=self.visibility,
            abstract=self.abstract,
            local_class=self.local_class,
            **self.edit_options,
        )
        return render.change(result)


@action(
    tools.WRITE,
    "edit_method_signature",
    needs=Effect.WRITE,
    destructive=True,
    example=_ORDER | {"source": "METHODS total RETURNING VALUE(result) TYPE decfloat34."},
)
class EditSignature(WithSource, MethodChange):
    """source is the new METHODS statement."""

    async def run(self, call: Call) -> Reply:
        result = await call.sap.objects.replace_signature(
            self.name,
            self.method,
            await self.text(call),
            local_class=self.local_class,
            **self.edit_options,
        )
        return render.change(result)


@action(
    tools.WRITE,
    "change_method_visibility",
    needs=Effect.WRITE,
    example=_ORDER | {"visibility": "private"},
    listed="",
)
class ChangeVisibility(MethodChange):
    """Move it to another section."""

    visibility: Visibility = arg("", more="The section to move it to.")

    async def run(self, call: Call) -> Reply:
        result = await call.sap.objects.change_visibility(
            self.name,
            self.method,
            self.visibility,
            local_class=self.local_class,
            **self.edit_options,
        )
        return render.change(result)


@action(
    tools.WRITE, "delete_method", needs=Effect.WRITE, destructive=True, example=_ORDER, listed=""
)
class DeleteMethod(MethodChange):
    """Remove a method's declaration and implementation."""

    async def run(self, call: Call) -> Reply:
        result = await call.sap.objects.delete_method(
            self.name, self.method, local_class=self.local_class, **self.edit_options
        )
        return render.change(result)


@action(
    tools.WRITE,
    "edit_class_definition",
    needs=Effect.WRITE,
    destructive=True,
    example={"name": "ZCL_ORDER", "include": "definitions", "source": "TYPES amount TYPE i."},
    hidden=True,
)
class EditDefinition(WithSource, ClassChange):
    """source is the new CLASS ... DEFINITION ... ENDCLASS. block.

    The implementation stays, so use add_method and delete_method for methods that come or go.
    With `include`, source is a local class's definition, or a whole text that drops no class.
    """

    async def run(self, call: Call) -> Reply:
        text, objects = await self.text(call), call.sap.objects
        return render.change(await objects.replace_definition(self.name, text, **self.edit_options))


@action(
    tools.WRITE,
    "edit_unit",
    needs=Effect.WRITE,
    destructive=True,
    example={
        "type": "PROG",
        "name": "ZORDER_REPORT",
        "unit": "show_orders",
        "source": "  WRITE 'Done'.",
    },
    listed="A FORM or MODULE",
)
class EditUnit(WithSource, SourceChange):
    """A FORM or MODULE, by body or block."""

    unit: str = arg("", more="Its name. Add ` INPUT` or ` OUTPUT` where two modules share it.")

    async def run(self, call: Call) -> Reply:
        body = await self.text(call)
        return render.change(
            await call.sap.objects.replace_unit(
                self.type, self.name, self.unit, body, **self.edit_options
            )
        )


@action(
    tools.WRITE,
    "edit_text_symbols",
    needs=Effect.WRITE,
    destructive=True,
    example={"type": "PROG", "name": "ZORDER_REPORT", "source": "001=Open orders"},
)
class EditTextSymbols(TextLines, WithSource, WithBaseText, Writing, Named):
    """source has KEY=text lines.

    They are text symbols such as `001=Open orders`, selection texts such as `P_BUKRS=Company code`
    or `P_BUKRS=@DDICReference` for the dictionary's label, or the headings `listHeader` and
    `columnHeader_1` to `columnHeader_4`. Other entries survive, and `KEY=` removes one. For PROG
    and FUGR; a CLAS has only symbols. They are a draft until the object is activated.
    """

    text_part: Literal["symbols", "selections", "headings"] = arg(
        "", default="symbols", more="Which of the texts."
    )
    activate: bool = arg("", default=False, more="Activate the object afterwards.")

    async def run(self, call: Call) -> Reply:
        texts = self.text_elements
        if source := await self.text(call, required=not any(texts.values())):
            texts[self.text_part] = f"{source}\n{texts[self.text_part]}"
        result = await call.sap.objects.set_text_elements(
            self.type,
            self.name,
            symbols=texts["symbols"],
            selections=texts["selections"],
            headings=texts["headings"],
            transport=self.transport,
            dry_run=self.dry_run,
            activate=self.activate,
            expected_hash=self.expected_hash,
            overwrite=self.overwrite,
        )
        return render.change(result)
