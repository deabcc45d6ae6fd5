"""Actions from other packages. They are loaded only if the configuration names them."""

from collections.abc import Iterable, Sequence
from importlib.metadata import entry_points

from adt_core import Effect
from adt_core.errors import ConfigError
from adt_mcp._dispatch import schema
from adt_mcp._names import plain
from adt_mcp.declare import Action, actions_in

GROUP = "adt_mcp.plugins"


def load_plugins(names: Iterable[str], built_in: Sequence[Action]) -> list[Action]:
    """The actions of the named plugins. A faulty one raises ConfigError, and none is loaded."""
    loaded: list[Action] = []
    for name in names:
        try:
            loaded += _load(name, [*built_in, *loaded])
        except Exception as error:  # Its code is not ours, and may raise anything.
            raise ConfigError(f"The plugin {name} is refused: {error}") from error
    return loaded


def _load(name: str, known: list[Action]) -> list[Action]:
    installed = entry_points(group=GROUP)
    if name not in installed.names:
        raise LookupError(
            f"it is not installed. Installed: {', '.join(sorted(installed.names)) or 'none'}."
        )
    found = actions_in(installed[name].load())
    if not found:
        raise LookupError("its module declares no action.")
    for action in found:
        siblings = [other for other in known if other.tool.name.lower() == action.tool.name.lower()]
        taken = {plain(key) for other in siblings for key in (other.name, *other.aliases)}
        if not (action.doc and action.tool.description):
            raise ValueError(f"{action.id} has no description. Give its class a docstring.")
        if not (isinstance(action.needs, Effect) and action.needs):
            raise ValueError(f"{action.id} declares no effect. Give it `needs`.")
        if taken & set(map(plain, (action.name, *action.aliases))) or any(
            o.tool != action.tool for o in siblings
        ):
            raise ValueError(f"the name {action.id} is taken.")
        schema.describe_tool(action.tool, [*siblings, action], [])
        known.append(action)
    return found
