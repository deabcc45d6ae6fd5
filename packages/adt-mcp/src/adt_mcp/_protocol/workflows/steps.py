"""The tool calls in a prompt or skill, and which of them a caller is not offered.

A call is written in a code span as on the command line: `SAPRead type=CLAS name=<object>`.
"""

import re
import shlex

from adt_mcp._dispatch.catalog import Catalog

_CALL = re.compile(r"`((?:SAP[A-Z][a-z]+|SearchSource) [^`]+)`")


def calls(text: str) -> list[tuple[str, dict[str, str]]]:
    """Each call's tool and arguments, in order."""
    found = map(shlex.split, _CALL.findall(text))
    return [(tool, dict(word.split("=", 1) for word in words)) for tool, *words in found]


def offered_ids(catalog: Catalog) -> set[str]:
    return {action.id for actions in catalog.offered.values() for action in actions}


def with_limits(text: str, catalog: Catalog) -> str:
    """The text, and a last section if some of its calls cannot be made."""
    everything, offered = Catalog([]), offered_ids(catalog)
    used = dict.fromkeys(everything.select(*call)[0].id for call in calls(text))
    if not (missing := [name for name in used if name not in offered]):
        return text
    return (
        f"{text}\n## Not permitted here\n\nThis server's configuration does not offer:"
        f" {', '.join(missing)}. Tell the user so before you start. Leave those steps out, say what"
        " remains unchecked or undone because of that, and do not look for another way to do them."
        " In place of a change, show the code that the user could apply.\n"
    )
