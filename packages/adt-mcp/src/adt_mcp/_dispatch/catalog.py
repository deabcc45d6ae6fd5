"""Which actions there are, which of them a configuration offers, and which one a call means."""

import importlib
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from adt_core import Policy
from adt_core.errors import InvalidInput
from adt_mcp import _names, actions
from adt_mcp._coerce import by_plain_name, is_blank, is_empty_form, names_of, unknown_keys
from adt_mcp._names import plain
from adt_mcp.declare import Action, actions_in
from adt_mcp.tools import TOOLS, Tool

COMMON = ("system", "page")
"""The parameters that every tool takes."""
REVIEW = ("reviewToken", "accept")
_CANNOT_NARROW = {
    *("description", "message", "package", "transport", "recursive", "mainProgram", "overwrite"),
    *("activate", "activateAtEnd", "checkBeforeWrite", "preflightBeforeWrite", "lintBeforeWrite"),
    *("maxResults", "limit", "password", "token", "expectedHash"),
}
"""Arguments that say how a change is made. Any other might limit what it covers."""
_FILLERS = {"false", "no", "0", "[]", "{}", "main"}
"""Values that models send for parameters that they do not mean to use."""
_MOST_NAMED = 20


@cache
def all_actions() -> tuple[Action, ...]:
    """The built-in actions, in the order in which they are listed."""
    modules = (importlib.import_module(f"{actions.__name__}.{name}") for name in actions.MODULES)
    return tuple(action for module in modules for action in actions_in(module))


class Catalog:
    """The actions that the policies permit, and those of them that the tool list offers.

    An action is permitted if at least one system permits it. Core mode offers fewer tools.
    """

    def __init__(
        self, policies: Iterable[Policy], *, core_only: bool = False, added: Iterable[Action] = ()
    ) -> None:
        policies, known = list(policies), [*all_actions(), *added]
        self._all = {
            tool: [action for action in known if action.tool == tool]
            for tool in dict.fromkeys([*TOOLS, *(action.tool for action in known)])
        }
        self._names = {tool: _parameter_names(tool, found) for tool, found in self._all.items()}
        self._actions = {
            tool: {plain(name): a for a in reversed(found) for name in (a.name, *a.aliases)}
            for tool, found in self._all.items()
        }
        self.permitted = {
            tool: permitted
            for tool, declared in self._all.items()
            if (permitted := [a for a in declared if any(_permits(p, a) for p in policies)])
        }
        self.offered = {t: a for t, a in self.permitted.items() if t.core or not core_only}

    def tool(self, name: str) -> Tool:
        for tool in self._all:
            if tool.name.lower() == name.strip().lower():
                return tool
        listed = ", ".join(tool.name for tool in self.offered)
        raise InvalidInput(f"There is no tool {name!r}. There are: {listed}.")

    def action(self, tool: Tool, choice: object) -> Action:
        """The action that a value of the selector names. It may be one that is not permitted."""
        name = plain(tool.default or "") if is_blank(choice) else plain(str(choice).strip())
        if action := self._actions[tool].get(name):
            return action
        if tool.open_selector:
            return self.action(tool, None)
        problem = "needs" if is_blank(choice) else f"has no {tool.selector} {choice!r}. Give"
        listed = ", ".join(action.name for action in self.permitted.get(tool, []))
        raise InvalidInput(f"{tool.name} {problem} {tool.selector} as one of: {listed}.")

    def select(
        self, name: str, raw: Mapping[str, object], *, strict: bool = False
    ) -> tuple[Action, dict[str, Any]]:
        """The action of a call, and its arguments under their plain names.

        An unknown key is an error, unless the action only reads and the key is like none of its
        names. A client may have added such a key, so it is kept as it is, for `unused` to name.
        """
        tool = self.tool(name)
        known = self._names[tool]
        raw = {
            key: value
            for key, value in raw.items()
            if (key == "tool" and key in known) or not _names.is_added_by_client(key, value)
        }
        unknown = unknown_keys(raw, known)
        taken = {key: value for key, value in raw.items() if key not in unknown}
        named = by_plain_name(taken, known, tool.name)
        choice = named.get(plain(tool.selector))
        if tool.open_selector and plain(str(named.get("action")).strip()) == "diff":
            choice = "diff"  # Its `type` is that of the object.
        if is_blank(choice) and not tool.default:
            for key in (key for key in unknown if _names.meant_by(key, [tool.selector])):
                raise _names.no_such_parameter(tool.name, [key], [tool.selector])
        action = self.action(tool, self._implied(tool, taken) if is_blank(choice) else choice)
        own = _own_names(action)
        if wrong := [
            key
            for key in unknown
            if strict or action.can_harm() or _names.is_meant_for_us(key, own)
        ]:
            raise _names.no_such_parameter(action.id, wrong, own)
        given = by_plain_name(taken, known | names_of(action.parameters), action.id)
        if action in self.permitted.get(tool, ()):
            self._refuse_dry_run(action, given)
            if action.destructive:
                self._refuse_narrowing(action, given)
        return action, given | {key: raw[key] for key in unknown}

    def _implied(self, tool: Tool, given: Mapping[str, object]) -> str | None:
        """The reading action that an argument is named after, if the default has no use for it."""
        if not tool.default or tool.open_selector:
            return None
        stated = {plain(key) for key, value in given.items() if _is_set(value)}
        stray = stated.difference(names_of(self.action(tool, None).parameters))
        named = [a.name for a in self._all[tool] if plain(a.name) in stray and not a.changes]
        return named[0] if len(named) == 1 else None

    def _refuse_dry_run(self, action: Action, given: Mapping[str, object]) -> None:
        """Refuse to do for real what the caller only wanted to try."""
        is_asked = str(given.get("dryrun")).strip().lower() not in _FILLERS
        if is_asked and action.can_harm() and "dryRun" in self.unused(action, given):
            raise InvalidInput(
                f"{action.id} does not take dryRun, and would run for real. Nothing was changed.",
                hint="Leave dryRun out to run it.",
            )

    def _refuse_narrowing(self, action: Action, given: Mapping[str, object]) -> None:
        """Refuse another action's argument that could be meant to limit a destructive action.

        `delete messages=[...]` means some messages. Ignoring the argument would delete their class.
        """
        names = (name for name in self.unused(action, given) if name not in _CANNOT_NARROW)
        values = {name: str(given[plain(name)]).strip().lower() for name in names}
        # A default is a filler only from a model that fills in several parameters of other actions.
        is_filling = sum(value != "main" for value in values.values()) > 1
        for name, value in values.items():
            takers = [
                (a, p)
                for a in self._all[action.tool]
                for p in a.parameters
                if name in (p.name, *p.aliases)
            ]
            defaults = (str(p.default).lower() for _, p in takers if not p.required and p.default)
            names_part = name == "textPart" and action.name == "delete"
            fillers = {*_FILLERS, *(defaults if is_filling and not names_part else ())}
            if value in fillers - {"true"}:
                continue
            others = [a.name for a, _ in takers if a in self.permitted[action.tool]]
            raise InvalidInput(
                f"{action.id} does not take {name}, so it could change more than was meant."
                " Nothing was changed.",
                hint=f"Leave {name} out to mean the whole"
                + (f", or use an action that takes it: {', '.join(others)}." if others else "."),
            )

    def unused(self, action: Action, given: Mapping[str, object]) -> list[str]:
        """The names of the arguments that have a value, but that the action does not take."""
        own, known = set(map(plain, (*_own_names(action), *REVIEW))), self._names[action.tool]
        return [known.get(k, k) for k, value in given.items() if k not in own and _is_set(value)]

    def remark(self, action: Action, given: Mapping[str, object]) -> str:
        """What the reply says of the arguments that were ignored. Empty if there are none."""
        if not (unused := self.unused(action, given)):
            return ""
        own = _own_names(action)
        unset = [name for name in own if is_blank(given.get(plain(name)))]
        named = ", ".join(
            f"{name[:60]} (write {ours})" if (ours := _names.ours_for(name, unset)) else name[:60]
            for name in unused[:_MOST_NAMED]
        )
        is_unknown = any(plain(name) not in self._names[action.tool] for name in unused)
        takes = f" It takes: {', '.join(own)}." if is_unknown else ""
        return f"[Ignored, as {action.id} does not take them: {named}.{takes}]"


def _is_set(value: object) -> bool:
    items = value if isinstance(value, list) else [value]
    return any(item and not is_blank(item) and not is_empty_form(item) for item in items)


def _own_names(action: Action) -> list[str]:
    names = (action.tool.selector, *(p.name for p in action.parameters), *COMMON)
    return [name for name in dict.fromkeys(names) if name]


def _parameter_names(tool: Tool, declared: Iterable[Action]) -> dict[str, str]:
    """The published names of all parameters of a tool, keyed by plain name."""
    own = (name for a in declared for p in a.parameters for name in (p.name, *p.aliases))
    names = (tool.selector, *own, *COMMON, *REVIEW)
    return {plain(name): name for name in names if name}


def _permits(policy: Policy, action: Action) -> bool:
    return policy.allows(action.needs) and not policy.denies(action.id)
