"""SAPActivate."""

from typing import Literal

from adt_core import Effect
from adt_core.errors import InvalidInput
from adt_core.objects.types import SERVICE_BINDING
from adt_mcp import render, tools
from adt_mcp.actions._rap import expect_type, publication_lines
from adt_mcp.declare import Call, action, arg, arguments
from adt_mcp.reply import Reply


@arguments
class Named:
    """An object in a list."""

    type: str = arg("", more="Object type.")
    name: str = arg("", more="Object name.")
    group: str | None = arg("", default=None, more="Function group of a FUNC or an INCL.")


@action(
    tools.ACTIVATE,
    "activate",
    needs=Effect.WRITE,
    example={"type": "CLAS", "name": "ZCL_ORDER"},
    listed="type and name, objects, changeSet or transport",
)
class Activate:
    """One object (type, name), or several together: objects, changeSet or transport.

    The answer gives each object's state as read back from SAP: active, warning, error or
    unverified. An object's text elements go with it. So do your own drafts in a function group
    that you name, and the group's main program with a member. No other draft is activated along.
    """

    type: str | None = arg("", default=None, more="Object type.")
    name: str | None = arg("", default=None, more="Object name.")
    group: str | None = arg("", default=None, more="Function group; looked up if left out.")
    objects: list[Named] | None = arg("", default=None, more="At most 500.", most=500)
    change_set: str | None = arg("", default=None, more="All drafts of this change set.")
    transport: str | None = arg("", default=None, more="All drafts in this request or task.")
    preaudit: bool = arg("", default=True, more="Have SAP name the parts that belong together.")
    main_program: str | None = arg("For an INCL used by several programs.", default=None)

    async def run(self, call: Call) -> Reply:
        named = list(self.objects or [])
        if self.change_set or self.transport:
            if named or self.name or self.type:
                raise InvalidInput(
                    "changeSet and transport stand for all their drafts, and go without an object."
                    " Nothing was activated."
                )
            report = await call.sap.changes.activate(
                self.change_set,
                transport=self.transport,
                preaudit=self.preaudit,
                main_program=self.main_program,
            )
            lines = render.activation_lines(report)
            lines[0] = lines[0] if report.objects else "Nothing to activate."
            return Reply("\n".join(lines), report, report.ok)
        if self.type and self.name:
            named.append(Named(type=self.type, name=self.name, group=self.group))
        elif self.name or not named:
            raise InvalidInput(
                "SAPActivate needs type and name, or objects, changeSet or transport."
            )
        refs = await call.sap.objects.resolve_all((n.type, n.name, n.group) for n in named)
        report = await call.sap.objects.activate(
            *refs, preaudit=self.preaudit, main_program=self.main_program
        )
        return Reply("\n".join(render.activation_lines(report)), report, report.ok)


@arguments
class Binding:
    """A service binding."""

    type: str = arg("", default="SRVB", more="Only SRVB.")
    name: str = arg("", more="The service binding.")
    version: str | None = arg("", default=None, hidden=True, more="Only this one. Default: all.")
    protocol: Literal["odatav2", "odatav4"] | None = arg(
        "", default=None, name="service_type", hidden=True, more="Another binding is refused."
    )


@action(
    tools.ACTIVATE, "publish_srvb", needs=Effect.WRITE, example={"name": "ZUI_TOUR_O4"}, listed=""
)
class Publish(Binding):
    """Publish an active binding.

    It can take minutes. The answer is the binding's state as read back from SAP.
    """

    async def run(self, call: Call) -> Reply:
        expect_type(self.type, SERVICE_BINDING)
        result = await call.sap.rap.publish(self.name, version=self.version, protocol=self.protocol)
        return Reply("\n".join(publication_lines(result)), result)


@action(
    tools.ACTIVATE,
    "unpublish_srvb",
    needs=Effect.WRITE,
    destructive=True,
    example={"name": "ZUI_TOUR_O4"},
    listed="",
)
class Unpublish(Binding):
    """Withdraw a binding's service."""

    async def run(self, call: Call) -> Reply:
        expect_type(self.type, SERVICE_BINDING)
        result = await call.sap.rap.unpublish(
            self.name, version=self.version, protocol=self.protocol
        )
        return Reply("\n".join(publication_lines(result)), result)
