"""The handler and saver methods that a behaviour definition calls for."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from attrs import frozen

from adt_core.abap.rap.behavior import Behavior, BehaviorMember, Entity

SAVER = "SAVER"

Targets = Mapping[tuple[str, str], str]
"""The entity that each (entity, association) leads to, all by their CDS names in upper case."""


class Purpose(NamedTuple):
    """What a method is for, whatever it is called. Everything is in upper case.

    `METHODS x FOR MODIFY IMPORTING keys FOR ACTION travel~accept` has the role MODIFY, the
    operation ACTION, the entity TRAVEL and the member ~ACCEPT. A saver's method has the role
    SAVER, and its name as the operation.
    """

    role: str
    operation: str = ""
    entity: str = ""
    member: str = ""

    def __str__(self) -> str:
        return " ".join(filter(None, (self.role, self.operation, self.entity + self.member)))


@frozen(kw_only=True)
class Handler:
    """A method that a behaviour pool must have."""

    purpose: Purpose
    pool: str
    """Empty if the definition names no class for it."""
    alias: str = ""
    """The entity as it is written; empty for a saver's method."""
    method: str
    """The usual name, which may be too long or taken."""
    parameters: str = ""
    optional: bool = False
    """True for a method that a saver need not have. A new saver class gets it all the same."""

    @property
    def is_saver(self) -> bool:
        return self.purpose.role == SAVER

    def declaration(self, name: str) -> list[str]:
        """Return the lines of the METHODS statement."""
        if self.is_saver:
            return [f"METHODS {name} REDEFINITION."]
        return [f"METHODS {name} FOR {self.purpose.role}", f"  IMPORTING {self.parameters}."]


def plain(name: str) -> str:
    """Return a name without its namespace and leading underscores."""
    return name.rpartition("/")[2].lstrip("_") or name


def required(behavior: Behavior, targets: Targets | None = None) -> list[Handler]:
    """Return the methods of all pools.

    Early numbering of a child is implemented by its parent, and only the CDS views tell which
    child an association leads to. Without `targets`, the names decide.
    """
    if behavior.kind in {"interface", "abstract"}:
        return []
    found = [
        handler
        for entity in behavior.entities
        for handler in _Deriver(behavior, entity, targets or {}).handlers()
    ]
    unique: dict[Purpose, Handler] = {}
    for handler in (*found, *_saver(behavior)):
        unique.setdefault(handler.purpose, handler)
    return list(unique.values())


def _saver(behavior: Behavior) -> Iterator[Handler]:
    """A business object has one saver, whichever entity asks for it."""
    traits = [behavior.traits, *(entity.traits for entity in behavior.entities)]

    def says(phrase: str) -> bool:
        return any(phrase in each for each in traits)

    unmanaged = behavior.kind == "unmanaged"
    saves = not unmanaged and (says("WITH ADDITIONAL SAVE") or says("WITH UNMANAGED SAVE"))
    # Whether the method is offered, and whether it is needed.
    methods = {
        "finalize": (unmanaged, False),
        "check_before_save": (unmanaged, False),
        "adjust_numbers": (False, says("LATE NUMBERING")),
        "save": (False, unmanaged),
        "save_modified": (False, saves),
        "cleanup": (unmanaged, says("AND CLEANUP")),
        "cleanup_finalize": (unmanaged or saves, False),
    }
    pool = behavior.pool or behavior.entities[0].pool or next(iter(behavior.pools), "")
    for name, (offered, needed) in methods.items():
        if offered or needed:
            purpose = Purpose(SAVER, name.upper())
            yield Handler(purpose=purpose, pool=pool, method=name, optional=not needed)


@frozen
class _Deriver:
    behavior: Behavior
    entity: Entity
    targets: Targets

    @property
    def unmanaged(self) -> bool:
        return self.behavior.kind == "unmanaged"

    def handlers(self) -> Iterator[Handler]:
        members = self.entity.members
        for member in members:
            for each in (member, *member.members):
                for scope in ("INSTANCE", "GLOBAL"):
                    if f"FEATURES:{scope}" in each.options:
                        yield self._control(member, scope, "FEATURES")
        yield from self._authorizations()
        yield from self._implicit()
        for member in members:
            yield from self._of_member(member)

    def _make(
        self, at: BehaviorMember | None, method: str, role: str, form: str, member: str = ""
    ) -> Handler:
        """`form` is the parameter list, with {} for the entity and its member."""
        entity = self.entity
        operation = form.partition("FOR ")[2].partition("{}")[0].strip()
        return Handler(
            purpose=Purpose(role, operation, entity.alias.upper(), member.upper()),
            pool=(at.pool if at else "") or entity.pool or self.behavior.pool,
            alias=entity.alias,
            method=method,
            parameters=form.format(entity.alias + member),
        )

    def _control(self, at: BehaviorMember | None, scope: str, what: str) -> Handler:
        """Feature and authorization control are implemented once per group."""
        noun = "features" if what == "FEATURES" else "authorizations"
        keys = "keys " if scope == "INSTANCE" else ""
        form = f"{keys}REQUEST requested_{noun} FOR {{}} RESULT result"
        group = f"~{at.group}" if at and at.group else ""
        return self._make(at, f"get_{scope.lower()}_{noun}", f"{scope} {what}", form, group)

    def _authorizations(self) -> Iterator[Handler]:
        entity = self.entity
        is_grouped = any(member.group for member in entity.members)
        for scope in sorted(entity.authorization) if not is_grouped else ():
            yield self._control(None, scope, "AUTHORIZATION")
        for member in entity.members:
            for each in (member, *member.members):
                for scope in sorted(self._checks_of(each)):
                    yield self._control(member, scope, "AUTHORIZATION")

    def _checks_of(self, member: BehaviorMember) -> set[str]:
        """A dependent entity leaves its changes to the master, but checks its actions itself."""
        prefix = "AUTHORIZATION:"
        own = {each.removeprefix(prefix) for each in member.options if each.startswith(prefix)}
        if own:
            return own & {"GLOBAL", "INSTANCE"}
        if member.modifiers & {"INTERNAL", "DRAFT", "USE", "EXTEND"}:
            return set()
        checks = set(self.entity.authorization)
        if member.kind == "ACTION" and "AUTHORIZATION DEPENDENT" in self.entity.traits:
            checks = set(self.behavior.entities[0].authorization)
        if member.kind not in {"ACTION", "CREATE", "UPDATE", "DELETE"}:
            return set()
        has_no_instance = "STATIC" in member.modifiers or any(
            member is each and each.kind == "CREATE" for each in self.entity.members
        )
        return checks - {"INSTANCE"} if has_no_instance else checks

    def _implicit(self) -> Iterator[Handler]:
        """Read and lock are written out only to put them into a group."""
        stated = {member.kind: member for member in self.entity.members}
        traits = self.entity.traits
        if self.unmanaged:
            yield self._make(stated.get("READ"), "read", "READ", "keys FOR READ {} RESULT result")
        if "LOCK MASTER UNMANAGED" in traits or (self.unmanaged and "LOCK MASTER" in traits):
            yield self._make(stated.get("LOCK"), "lock", "LOCK", "keys FOR LOCK {}")

    def _of_member(self, member: BehaviorMember) -> Iterator[Handler]:
        name, own = plain(member.name), f"~{member.name}"
        match member.kind:
            case "CREATE" | "UPDATE" | "DELETE":
                yield from self._change(member, member)
            case "ASSOCIATION":
                if self.unmanaged:
                    form = (
                        "keys_rba FOR READ {} FULL result_requested RESULT result"
                        " LINK association_links"
                    )
                    yield self._make(member, f"rba_{name}", "READ", form, f"\\{member.name}")
                for create in (each for each in member.members if each.kind == "CREATE"):
                    yield from self._change(member, create)
            case "ACTION" | "FUNCTION":
                yield from self._operation(member)
            case "DETERMINATION":
                role = f"DETERMINE ON {'SAVE' if 'ON SAVE' in member.rest else 'MODIFY'}"
                yield self._make(member, name, role, "keys FOR {}", own)
            case "VALIDATION":
                yield self._make(member, name, "VALIDATE ON SAVE", "keys FOR {}", own)

    def _change(self, at: BehaviorMember, change: BehaviorMember) -> Iterator[Handler]:
        """`at` is the change itself, or the association that it creates by."""
        path = f"\\{at.name}" if at.name else ""
        name = f"cba_{plain(at.name)}" if path else change.kind.lower()
        form = f"{'keys' if change.kind == 'DELETE' else 'entities'} FOR {change.kind} {{}}"
        if self.unmanaged:
            yield self._make(at, name, "MODIFY", form, path)
        for option, role in (("AUGMENT", "MODIFY"), ("PRECHECK", "PRECHECK")):
            if option in change.options:
                yield self._make(at, f"{option.lower()}_{name}", role, form, path)
        if change.kind == "CREATE" and self._numbers_early(at.name):
            yield self._make(at, f"earlynumbering_{name}", "NUMBERING", form, path)
        yield from self._defaults(at, change)

    def _numbers_early(self, association: str) -> bool:
        if not association:
            return "EARLY NUMBERING" in self.entity.traits
        behavior = self.behavior
        target = self.targets.get((self.entity.name.upper(), association.upper()))
        child = behavior.entity(target or plain(association))
        others = [each for each in behavior.entities[1:] if each is not self.entity]
        candidates = [child] if child else [] if target else others
        return bool(candidates) and all("EARLY NUMBERING" in each.traits for each in candidates)

    def _operation(self, member: BehaviorMember) -> Iterator[Handler]:
        name, own = plain(member.name), f"~{member.name}"
        keys = f"keys FOR {member.kind} {{}}"
        role = "MODIFY" if member.kind == "ACTION" else "READ"
        is_given = member.modifiers & {"USE", "DRAFT", "DETERMINE", "EXTEND"}
        if not is_given or "WITH ADDITIONAL IMPLEMENTATION" in member.rest:
            form = keys
            if "RESULT SELECTIVE" in member.rest or "RESULT DEEP SELECTIVE" in member.rest:
                form += " REQUEST requested_fields"
            if "RESULT" in member.rest or member.kind == "FUNCTION":
                form += " RESULT result"
            yield self._make(member, name, role, form, own)
        for option, use in (("AUGMENT", role), ("PRECHECK", "PRECHECK")):
            if option in member.options:
                yield self._make(member, f"{option.lower()}_{name}", use, keys, own)
        yield from self._defaults(member, member)

    def _defaults(self, at: BehaviorMember, operation: BehaviorMember) -> Iterator[Handler]:
        for function in operation.members:
            if function.kind == "FUNCTION" and "USE" not in function.modifiers:
                is_named = function.name.upper() not in {"", "EXTERNAL"}
                name = function.name if is_named else "GetDefaultsForCreate"
                form = "keys FOR FUNCTION {} RESULT result"
                yield self._make(at, plain(name), "READ", form, f"~{name}")
