"""Each package declares what it imports, and adt-mcp imports only the SDK's public names.

import-linter leaves out the imports under TYPE_CHECKING, and sees modules but not names.
"""

import ast
import re
import sys
import tomllib
from importlib import import_module
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
PACKAGES = ("adt-core", "adt-mcp", "adt-testkit")


def imports(package):
    """Each import of a package's source, as a module and a name. `import x` has no name."""
    for path in (ROOT / "packages" / package / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom):
                yield from ((node.module, alias.name) for alias in node.names)
            elif isinstance(node, ast.Import):
                yield from ((alias.name, None) for alias in node.names)


def normal(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


@pytest.fixture(scope="module")
def distributions():
    """The distribution of each module. That of Windows' modules is not installed elsewhere."""
    on_windows = ("ntsecuritycon", "pywintypes", "win32api", "win32file", "win32security")
    return {name: ["pywin32"] for name in on_windows} | dict(packages_distributions())


@pytest.mark.parametrize("package", PACKAGES)
def test_a_package_declares_exactly_what_it_imports(package, distributions):
    text = (ROOT / "packages" / package / "pyproject.toml").read_text("utf-8")
    project = tomllib.loads(text)["project"]
    groups = [project["dependencies"], *project["optional-dependencies"].values()]
    modules = {module.partition(".")[0] for module, _ in imports(package)} - sys.stdlib_module_names
    imported = {normal(distributions.get(module, [module])[0]) for module in modules}
    assert {normal(each) for group in groups for each in group} == imported - {package}


def public_modules():
    """The SDK's modules that import-linter lets adt-mcp import, as one pattern."""
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["importlinter"]
    [contract] = [each for each in settings["contracts"] if each.get("id") == "public-sdk"]
    names = ["adt_core", *(line.partition(" -> ")[2] for line in contract["ignored_imports"])]
    return re.compile("|".join(re.escape(name).replace(r"\*", r"[a-z]\w*") for name in names))


def test_adt_mcp_imports_only_public_names_of_the_sdk():
    public = public_modules()

    def is_public(module, name):
        if not public.fullmatch(module):
            return bool(public.fullmatch(f"{module}.{name}"))
        if name is None or public.fullmatch(f"{module}.{name}"):
            return True
        return not name.startswith("_") and name in getattr(
            import_module(module), "__all__", [name]
        )

    used = {pair for pair in imports("adt-mcp") if pair[0].startswith("adt_core")}
    assert len(used) > 100
    assert {pair for pair in used if not is_public(*pair)} == set()
