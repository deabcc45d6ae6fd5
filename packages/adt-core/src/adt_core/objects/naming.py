"""How a public call names its object: by type and name, or by one `ObjectRef`."""

import inspect
from collections.abc import Awaitable, Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar, cast, overload

from adt_core.errors import InvalidInput
from adt_core.objects.refs import ObjectRef, object_name
from adt_core.objects.types import ObjectType

P = ParamSpec("P")
R = TypeVar("R", bound=Awaitable[object])
R_co = TypeVar("R_co", covariant=True)

TypeName = str | ObjectType
"""A short code (`CLAS`), a slash code (`CLAS/OC`) or an alias (`class`), in any letter case."""

_PAIR = ["type", "name"]
_HOW = 'Name an object by its type and name, such as "CLAS", "ZCL_ORDER", or by one ObjectRef'


class ObjectCall(Protocol[P, R_co]):
    """A method whose first arguments are a type and a name, or one `ObjectRef`."""

    @overload
    def __call__(self, ref: ObjectRef, /, *args: P.args, **kwargs: P.kwargs) -> R_co: ...
    @overload
    def __call__(self, type: TypeName, name: str, *args: P.args, **kwargs: P.kwargs) -> R_co: ...


def takes_ref(method: Callable[Concatenate[Any, TypeName, str, P], R]) -> ObjectCall[P, R]:
    """Let an async method `(self, type, name, ...)` also take an `ObjectRef` in place of both."""

    @wraps(method)
    async def call(self: object, /, *args: Any, **kwargs: Any) -> object:
        args, kwargs = _without_ref(args, kwargs)
        given = dict(zip(_PAIR, args, strict=False)) | kwargs
        if not (isinstance(given.get("type"), TypeName) and isinstance(given.get("name"), str)):
            raise wrong_naming(*(given[key] for key in _PAIR if key in given))
        return await method(self, *args, **kwargs)

    return cast("ObjectCall[P, R]", call)


def bind(
    signature: inspect.Signature, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> inspect.BoundArguments:
    """Like `Signature.bind`, but a leading `ObjectRef` fills `type`, `name` and `group`."""
    if list(signature.parameters)[:2] == _PAIR:
        args, kwargs = _without_ref(args, kwargs)
    return signature.bind(*args, **kwargs)


def _without_ref(
    args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    if not (args and isinstance(args[0], ObjectRef)):
        return args, kwargs
    kind, name, group = named(args[0], None, kwargs.get("group"))
    return (kind, name, *args[1:]), (kwargs | {"group": group} if group else kwargs)


def named(
    type: TypeName | ObjectRef | None, name: str | None, group: str | None = None
) -> tuple[TypeName | None, str | None, str | None]:
    """The type, name and group for a call in which they are optional. `type` may be a ref."""
    if isinstance(type, ObjectRef) and name is None:
        if group and object_name(group) != type.group:
            raise InvalidInput(f"The reference to {type} is not in the function group {group}.")
        return type.type, type.name, type.group
    if not (isinstance(type, TypeName | None) and isinstance(name, str | None)):
        raise wrong_naming(type, name)
    return type, name, group


def named_or_searched(
    type: TypeName | ObjectRef | None, name: str | None, group: str | None = None
) -> tuple[TypeName | None, str, str | None]:
    """Like `named`, for a call that can search for the type: a single string is the name."""
    if isinstance(type, str) and name is None:
        return None, type, group
    kind, name, group = named(type, name, group)
    if name is None:
        raise TypeError(f"The name is missing. {_HOW}.")
    return kind, name, group


def name_of(given: str | ObjectRef, *rows: ObjectType) -> str:
    """The name for a call about one kind of object. A ref must be of a type among `rows`.

    Without `rows`, the kind is not in the table of types, so no ref can stand for it.
    """
    if isinstance(given, ObjectRef) and rows:
        if given.type not in rows:
            wanted = " or ".join(dict.fromkeys(row.name for row in rows))
            raise InvalidInput(f"This call takes an object of type {wanted}, not {given}.")
        return given.name
    if not isinstance(given, str):
        wanted = "a name or an ObjectRef" if rows else "a string"
        raise TypeError(f"This call takes {wanted}, not {type(given).__name__}.")
    return given


def ref_of(given: str | ObjectRef, row: ObjectType) -> ObjectRef:
    """The reference for a call about objects of the type `row`."""
    return ObjectRef(row, name_of(given, row))


def wrong_naming(*given: object) -> TypeError:
    """The error for arguments that are neither a type and a name nor a ref."""
    kinds = ", ".join(type(each).__name__ for each in given)
    return TypeError(f"{_HOW}, such as `source.ref`. The call has ({kinds}).")
