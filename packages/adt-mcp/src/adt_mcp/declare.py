"""Declaring an action once. Its schema, validation, help and command line derive from that."""

import inspect
import typing
from collections.abc import Awaitable, Callable, Hashable, Mapping
from functools import cache, cached_property
from types import ModuleType
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, dataclass_transform

import attrs
from attrs import define, frozen

from adt_core import Config, Effect
from adt_mcp.reply import Reply
from adt_mcp.tools import Tool

if TYPE_CHECKING:
    from adt_core import Client
    from adt_core.services.admin import Reports

Listener = Callable[[str], Awaitable[None]]
"""Receives the progress messages of a call."""


class ServerState(Protocol):
    """What an action can ask of the server that runs it."""

    caller: str | None
    """The name of the caller of a team server. None for the server's own user."""

    @property
    def config(self) -> Config:
        """The systems, with the permissions of this caller."""

    @property
    def is_one_shot(self) -> bool:
        """Whether the server ends after this call, and with it all that the call has begun."""

    def help(self, tool: str | None, action: str | None) -> str:
        """The reference of a tool or of one action; without a tool, an overview."""

    def read_call(self, tool: str, raw: Mapping[str, object]) -> "tuple[Action, Runnable, str]":
        """The action that these arguments name, its instance, and a remark on ignored ones."""

    def reports(self) -> "Reports":
        """The fault reports, as the operator has set them up."""

    def job_statuses(self) -> dict[str, str]:
        """The status of each job whose result was not collected yet, by id."""

    async def await_job(self, job_id: str, listener: Listener | None) -> Reply:
        """The result of a job, or a reply that it is still running."""

    async def cancel_job(self, job_id: str) -> Reply:
        """Cancel a job, and wait until it has released its locks."""

    def require_fully_read(self, source: Hashable) -> None:
        """Raise InvalidInput if the caller has read only some pages of a `Reply.whole_of`."""


@define(slots=False)
class Call:
    """What the `run` method of an action receives."""

    action: "Action"
    server: ServerState
    listener: Listener | None
    _system: str | None
    _client_of: Callable[[str | None], "Client"]

    @cached_property
    def sap(self) -> "Client":
        """The client of the chosen system, limited to the effects that the action declares."""
        return self.on(self._system)

    def on(self, system: str | None) -> "Client":
        """Like `sap`, for another system."""
        return self._client_of(system)

    def through(self, view: "Callable[[Client], Client]", action: "Action | None" = None) -> "Call":
        """The same call with a view of each client, and for another action if one is given."""
        return Call(
            action or self.action,
            self.server,
            self.listener,
            self._system,
            lambda x: view(self.on(x)),
        )


class Runnable(Protocol):
    """An action's arguments, with what to do with them."""

    async def run(self, call: Call, /) -> Reply: ...


R = TypeVar("R", bound=Runnable)
C = TypeVar("C")


def arg(
    doc: str,
    *,
    default: Any = attrs.NOTHING,
    more: str = "",
    name: str | None = None,
    keep_blank: bool = False,
    least: int | None = None,
    most: int | None = None,
    shown: Any = None,
    aliases: tuple[str, ...] = (),
    hidden: bool = False,
) -> Any:
    """Declare a parameter of an action. Its type is the annotation of the field.

    Args:
        doc: The description in the tool list. Every model reads it, so keep it short or empty.
        default: The value if it is left out. Without one, the parameter is required.
        more: Further text, for SAPHelp only.
        name: The published name. By default, the field's name in camelCase.
        keep_blank: Pass on a blank value, and 0 for an optional number, which otherwise count as
            left out.
        least: The smallest number that is accepted.
        most: The most items of a list. A longer one is refused before its items are read.
        shown: The type that the tool list shows, where the action reads the value itself.
        aliases: Other names that are accepted for it. Only SAPHelp shows them.
        hidden: Leave it out of the tool list. It works all the same, and SAPHelp shows it.

    Returns:
        An attrs field.

    """
    if hidden and default is attrs.NOTHING:
        raise TypeError("A parameter that is required cannot be hidden.")
    listing = {"doc": doc, "more": more, "name": name, "hidden": hidden, "shown": shown}
    reading = {"aliases": aliases, "keep_blank": keep_blank, "least": least, "most": most}
    return attrs.field(default=default, metadata=listing | reading)


@frozen
class Parameter:
    """A parameter of an action, as `arg` declared it."""

    name: str
    attribute: str
    type: Any
    """The annotation, without `| None`."""
    default: Any
    doc: str
    more: str
    keep_blank: bool
    most: int | None = None
    aliases: tuple[str, ...] = ()
    hidden: bool = False
    shown: Any = None
    least: int | None = None

    @property
    def required(self) -> bool:
        return self.default is attrs.NOTHING


@cache
def parameters_of(cls: type) -> tuple[Parameter, ...]:
    """The parameters of a class that is decorated with `action` or `arguments`."""

    def parameter(field: "attrs.Attribute[Any]") -> Parameter:
        first, *rest = field.name.split("_")
        options = typing.get_args(field.type)
        return Parameter(
            name=field.metadata["name"] or first + "".join(map(str.title, rest)),
            attribute=field.name,
            type=options[0] if type(None) in options else field.type,
            default=field.default,
            **{key: value for key, value in field.metadata.items() if key != "name"},
        )

    return tuple(map(parameter, attrs.fields(cls)))


@frozen
class Action:
    """One thing that a tool does."""

    tool: Tool
    name: str
    cls: type[Runnable]
    needs: Effect
    may: Effect
    example: Mapping[str, object]
    aliases: tuple[str, ...]
    destructive: bool
    local: bool
    listed: str | None = None
    hidden: bool = False

    @property
    def id(self) -> str:
        return f"{self.tool.name}.{self.name}"

    @cached_property
    def changes(self) -> bool:
        """Whether it can change what SAP holds, so that earlier results become outdated."""
        return bool(
            (self.needs | self.may) & ~(Effect.READ | Effect.DATA | Effect.SQL | Effect.EXECUTE)
        )

    def can_harm(self, *, has_files: bool = True) -> bool:
        """Whether it changes or runs something on SAP, or can replace local files."""
        has_folder = has_files and any(p.name in {"folder", "out_dir"} for p in self.parameters)
        return self.destructive or has_folder or (self.needs | self.may).changes

    @property
    def built_in(self) -> bool:
        """Whether adt-mcp declares it, and not a plugin."""
        return self.cls.__module__.startswith("adt_mcp.")

    @property
    def doc(self) -> str:
        return inspect.cleandoc(self.cls.__doc__ or "")

    @property
    def summary(self) -> str:
        return self.doc.partition("\n")[0]

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return parameters_of(self.cls)


def actions_in(module: ModuleType) -> list[Action]:
    """The actions that a module declares, in their order."""
    own = (
        v for v in vars(module).values() if isinstance(v, type) and v.__module__ == module.__name__
    )
    return [vars(cls)["__action__"] for cls in own if "__action__" in vars(cls)]


@dataclass_transform(kw_only_default=True, frozen_default=True, field_specifiers=(arg,))
def arguments(cls: type[C]) -> type[C]:
    """Parameters that several actions inherit, or that make up an item of a list."""
    return frozen(cls, kw_only=True, slots=False)


@dataclass_transform(kw_only_default=True, frozen_default=True, field_specifiers=(arg,))
def action(
    tool: Tool,
    name: str,
    *,
    needs: Effect,
    example: Mapping[str, object],
    may: Effect = Effect.READ,
    aliases: tuple[str, ...] = (),
    destructive: bool = False,
    local: bool = False,
    listed: str | None = None,
    hidden: bool = False,
) -> Callable[[type[R]], type[R]]:
    """Declare an action. The first line of its docstring is listed, and the rest is its help.

    Args:
        tool: The tool that it belongs to.
        name: The value of the tool's selector that picks it.
        needs: Its effects. It is hidden where they are not permitted, and its client is limited
            to them.
        example: The arguments of a typical call, for SAPHelp.
        may: Further effects that it has where the system permits them.
        aliases: Other names that pick it. They are not listed.
        destructive: Mark the tool as destructive, and refuse arguments of other actions that
            could be meant to limit this one.
        local: It concerns this server: it needs no system and never becomes a job.
        listed: Replaces the docstring's first line in the tool list; "" for the name alone.
        hidden: Leave it out of the tool list, with the parameters that only it takes. It works all
            the same, and SAPHelp shows it.

    Returns:
        A decorator for a class with `arg` fields and a method `async run(self, call)`.

    """

    def declare(cls: type[R]) -> type[R]:
        cls = arguments(cls)
        cls.__action__ = Action(  # type: ignore[attr-defined]
            tool, name, cls, needs, may, example, aliases, destructive, local, listed, hidden
        )
        return cls

    return declare


@arguments
class InSet:
    """An action whose changes can join a change set. The dispatcher gives it such a client."""

    change_set: str | None = arg(
        "A name that groups changes.", default=None, more="undo, SAPActivate and others take it."
    )


@arguments
class InLanguage:
    """A read whose texts follow the logon language. The dispatcher gives it such a client."""

    language: str | None = arg(
        "",
        default=None,
        hidden=True,
        more="Read the texts in this language, such as DE. An untranslated one may come in the"
        " original language: SAPCompare action=languages lists those.",
    )
