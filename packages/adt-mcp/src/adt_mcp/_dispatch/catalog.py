"""Which actions there are, which of them a configuration offers, and which one a call means."""

import importlib
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from adt_core import Policy
from adt_core.errors import InvalidInput
from adt_mcp import actions
from adt_mcp._coerce import by_plain_name, is_blank, names_of, plain
from adt_mcp.declare import Action, actions_in
from adt_mcp.tools import TOOLS, Tool

COMMON = ("system", "page")
"""The parameters that every tool takes."""
REVIEW = ("reviewToken", "accept")
_CANNOT_NARROW = {
    *("description", "message", "package", "transport", "recursive", "mainProgram", "overwrite"),
    *("activate", "activateAtEnd", "checkBeforeWrite", "preflightBeforeWrite", "lintBeforeWrite"),
    *("maxResults", "limit", "password", "token"),
}
"""Arguments that say how a change is made. Any other might limit what it covers."""
_FILLERS = {"false", "no", "0", "[]", "{}", "main"}
"""Values that models send for parameters that they do not mean to use."""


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

    def select(self, name: str, raw: Mapping[str, object]) -> tuple[Action, dict[str, Any]]:
        """The action of a call, and its arguments under their plain names."""
        tool = self.tool(name)
        choice = by_plain_name(raw, self._names[tool], tool.name).get(plain(tool.selector))
        action = self.action(tool, choice)
        given = by_plain_name(raw, self._names[tool] | names_of(action.parameters), action.id)
        if action.destructive and action in self.permitted.get(tool, ()):
            self._refuse_narrowing(action, given)
        return action, given

    def _refuse_narrowing(self, action: Action, given: Mapping[str, object]) -> None:
        """Refuse another action's argument that could be meant to limit a destructive action.

        `delete messages=[...]` means some messages. Ignoring the argument would delete their class.
        """
        for name in self.unused(action, given):
            takers = [
                (a, p)
                for a in self._all[action.tool]
                for p in a.parameters
                if name in (p.name, *p.aliases)
            ]
            value = str(given[plain(name)]).strip().lower()
            defaults = (str(p.default).lower() for _, p in takers if not p.required and p.default)
            if name in _CANNOT_NARROW or value in {*_FILLERS, *defaults} - {"true"}:
                continue
            others = [a.name for a, _ in takers if a in self.permitted[action.tool]]
            raise InvalidInput(
                f"{action.id} does not take {name}, so it could change more than was meant."
                " Nothing was changed.",
                hint=f"Leave {name} out to mean the whole"
                + (f", or use an action that takes it: {', '.join(others)}." if others else "."),
            )

    def unused(self, action: Action, given: Mapping[str, object]) -> list[str]:
        """The names of the arguments that have a value, but belong to other actions of the tool."""
        own = (action.tool.selector, *(p.name for p in action.parameters), *COMMON, *REVIEW)
        stated = {key for key, value in given.items() if value and not is_blank(value)}
        stray = stated - set(map(plain, own))
        return [name for key, name in self._names[action.tool].items() if key in stray]


def _parameter_names(tool: Tool, declared: Iterable[Action]) -> dict[str, str]:
    """The published names of all parameters of a tool, keyed by plain name."""
    own = (name for a in declared for p in a.parameters for name in (p.name, *p.aliases))
    names = (tool.selector, *own, *COMMON, *REVIEW)
    return {plain(name): name for name in names if name}


def _permits(policy: Policy, action: Action) -> bool:
    return policy.allows(action.needs) and not policy.denies(action.id)
