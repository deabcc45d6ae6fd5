"""What the jobs of bench_jobs.py work on, and the state that each must end in."""

import re
from collections.abc import Callable, Mapping

from adt_testkit import Simulator

Key = tuple[str, str]
"""An object's type and name."""
Changes = Mapping[Key, Callable[[str], str]]

STUDIED = "ZCL_ABAPGIT_REPO"

CLASS, METHOD, NEW_NAME = "ZCL_ABAPGIT_LOG_VIEWER", "show_log", "display_log"
CALLERS = [f"ZCL_ABAPGIT_{x}" for x in ("GUI", "GUI_ROUTER", "SERVICES_REPO", "TRANSPORT", "ZIP")]
OLD_TITLE, NEW_TITLE = "|abapGit Log Viewer|", "iv_title"
FINDING = "The title cannot be translated"


def undescribed(source: str, context: str) -> set[str]:
    """The classes and interfaces of abapGit that the source names, and the context lacks."""
    named = set(re.findall(r"\bz(?:cl|if|cx)_\w+", re.sub(r"(?m)^\*.*", "", source)))
    return named - {STUDIED.lower(), *re.findall(r"--- (\w+) \(", context.lower())}


def with_parameter(text: str) -> str:
    return re.sub(rf"METHODS {METHOD}\s+IMPORTING", r"\g<0>\n        !iv_title TYPE string", text)


def with_title(text: str) -> str:
    return text.replace(OLD_TITLE, NEW_TITLE)


def with_argument(text: str) -> str:
    return text.replace(f"=>{METHOD}( ", f"=>{METHOD}( iv_title = `Log` ii_log = ")


def with_new_call(text: str) -> str:
    return text.replace(f"=>{METHOD}( ", f"=>{NEW_NAME}( ")


def with_new_name(text: str) -> str:
    return re.sub(rf"\b{METHOD}\b", NEW_NAME, text)


PARAMETER_CHANGE: Changes = {
    ("CLAS", CLASS): lambda text: with_title(with_parameter(text)),
    **{("CLAS", name): with_argument for name in CALLERS},
}
RENAME: Changes = {
    ("CLAS", CLASS): with_new_name,
    **{("CLAS", name): with_new_call for name in CALLERS},
}

NEIGHBOUR = "description"
NEW_LINES = {
    ("TABL", "/DMO/A_TRAVEL_D"): "  remark : abap.char(80);",
    ("TABL", "/DMO/D_TRAVEL_D"): "  remark : abap.char(80);",
    ("DDLS", "/DMO/R_TRAVEL_D"): "      remark as Remark,",
    ("BDEF", "/DMO/R_TRAVEL_D"): "      Remark = remark;",
    ("DDLS", "/DMO/C_TRAVEL_D_D"): "      Remark,",
    ("DDLX", "/DMO/C_TRAVEL_D_D"): "  @UI.identification: [ { position: 91 } ]\n  Remark;",
}
"""The new field in each layer. It follows the line that declares its neighbour."""
DECLARES_NEIGHBOUR = rf"^ *{NEIGHBOUR}\b.*"


def _with_line(line: str) -> Callable[[str], str]:
    return lambda text: re.sub(f"(?im){DECLARES_NEIGHBOUR}", rf"\g<0>\n{line}", text)


NEW_FIELD: Changes = {key: _with_line(line) for key, line in NEW_LINES.items()}


class World:
    """A simulator with one repository in transportable packages, and its texts at the start."""

    def __init__(self, sim: Simulator, folder: str, package: str) -> None:
        self.sim, self.package = sim, package
        loaded = sim.load_abapgit(folder, package, transportable=True).objects
        kinds = {"CLAS", "INTF", *(kind for kind, _ in NEW_LINES)}
        sources = (each for each in loaded if each.type[:4] in kinds)
        self._parts = [(x.type[:4], x.name, part) for x in sources for part in x.files]
        self._before = self._active()

    def _active(self) -> dict[tuple[str, str, str], str]:
        return {key: self.sim.source(*key[:2], "active", key[2]) for key in self._parts}

    def text(self, kind: str, name: str) -> str:
        return self._before[kind, name, "main"]

    def require(self, changes: Changes, transport: str | None = None) -> None:
        """These changes are active and in the request, and no others. Blanks do not count."""
        for (kind, name, part), text in self._active().items():
            expected = self._before[kind, name, part]
            if part == "main" and (change := changes.get((kind, name))):
                assert change(expected) != expected, f"{name} is not as this benchmark knows it"
                assert self.sim.transport_of(kind, name) == transport, name
                expected = change(expected)
            assert text == expected or text.split() == expected.split(), f"{kind} {name} differs"
            assert self.sim.is_active(kind, name), f"{kind} {name} has a draft"
        assert not self.sim.locks
