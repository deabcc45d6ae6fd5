"""SAPWrite: whole objects and methods."""

from adt_core import Effect, Verb, WriteOptions, type_names
from adt_core.errors import InvalidInput
from adt_core.objects.types import CLASS, object_type
from adt_mcp import render, tools
from adt_mcp.app import Call
from adt_mcp.declare import action, arg, arguments
from adt_mcp.reply import Reply


@arguments
class Target:
    """The parameters of every change."""

    type: str = arg(" ".join(type_names(Verb.CREATE)))
    name: str = arg("Object name.")
    group: str | None = arg("Function group of a FUNC or INCL.", default=None)
    transport: str | None = arg("Request; default: the one that holds the object.", default=None)
    dry_run: bool = arg("Check and show the diff, write nothing.", default=False)


@arguments
class Change(Target):
    """The parameters of a change that leaves a draft."""

    activate: bool = arg("Activate afterwards.", default=False)
    check_before_write: bool | None = arg(
        "false saves despite new syntax errors.", default=None, more="Default: as configured."
    )
    main_program: str | None = arg("For an INCL used by several programs.", default=None)

    @property
    def options(self) -> WriteOptions:
        return WriteOptions(
            transport=self.transport,
            dry_run=self.dry_run,
            activate=self.activate,
            check=self.check_before_write,
            main_program=self.main_program,
        )


@arguments
class SourceChange(Change):
    """The parameters of a change to existing source."""

    include: str | None = arg(f"CLAS: {', '.join(CLASS.includes)}.", default=None)
    expected_hash: str | None = arg(
        "Hash of the text that you based this on.", default=None, more="Default: your last read."
    )


@action(
    tools.WRITE,
    "create",
    needs=Effect.WRITE,
    example={"type": "PROG", "name": "ZHELLO", "source": "REPORT zhello.\nWRITE 'Hello'."},
)
class Create(Change):
    """A new object.

    A transportable package needs `transport`; the error lists your open requests. SAP checks a
    class, an interface or a CDS view only once it exists, so its draft is kept despite errors.
    """

    source: str = arg("", default="", more="The whole source.")
    package: str = arg("Default $TMP.", default="$TMP")
    description: str | None = arg("", default=None, more="Default: the name.")

    async def run(self, call: Call) -> Reply:
        result = await call.sap.objects.create(
            self.type,
            self.name,
            self.source,
            package=self.package,
            description=self.description,
            group=self.group,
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
class Update(SourceChange):
    """Replace the whole source.

    What others changed since you read it is merged in. If both changed the same lines, nothing
    is written and the answer holds their diff.
    """

    source: str = arg("", more="The whole source.")
    method: str | None = arg("", default=None, more="Refused: that is for edit_method.")

    async def run(self, call: Call) -> Reply:
        if self.method:
            raise InvalidInput("update replaces the whole source. For a method, use edit_method.")
        ref = await call.sap.objects.resolve(self.type, self.name, group=self.group)
        call.app.pager.require_fully_read((call.sap.config.name, ref, ref.type.part(self.include)))
        result = await call.sap.objects.update(
            ref.type,
            ref.name,
            self.source,
            include=self.include,
            group=ref.group,
            expected_hash=self.expected_hash,
            **self.options,
        )
        return render.change(result)


@action(
    tools.WRITE,
    "edit_method",
    needs=Effect.WRITE,
    destructive=True,
    example={"name": "ZCL_ORDER", "method": "total", "source": "    result = 0.", "activate": True},
)
class EditMethod(SourceChange):
    """Replace one method by a body or a METHOD block."""

    type: str = arg("", default="CLAS")
    method: str = arg("Method name.")
    source: str = arg("", more="The new body, or the whole METHOD ... ENDMETHOD block.")

    async def run(self, call: Call) -> Reply:
        if object_type(self.type) is not CLASS:
            raise InvalidInput("edit_method changes classes only.")
        result = await call.sap.objects.replace_method(
            self.name,
            self.method,
            self.source,
            include=self.include,
            expected_hash=self.expected_hash,
            **self.options,
        )
        return render.change(result)


@action(
    tools.WRITE,
    "delete",
    needs=Effect.WRITE,
    destructive=True,
    example={"type": "PROG", "name": "ZHELLO"},
)
class Delete(Target):
    """Delete a whole object.

    It is refused if the object has changed since you read it. Its text goes to the journal first.
    """

    expected_hash: str | None = arg("", default=None, more="Of the main source.")
    include: str | None = arg("", default=None, more="Refused: only whole objects are deleted.")
    method: str | None = arg("", default=None, more="Refused, like `include`.")

    async def run(self, call: Call) -> Reply:
        if self.method or (self.include or "main").lower() != "main":
            raise InvalidInput(
                "delete removes the whole object, but this call names a part. Nothing was deleted.",
                hint="Use update to take out the part.",
            )
        result = await call.sap.objects.delete(
            self.type,
            self.name,
            group=self.group,
            expected_hash=self.expected_hash,
            transport=self.transport,
            dry_run=self.dry_run,
        )
        return render.change(result)
