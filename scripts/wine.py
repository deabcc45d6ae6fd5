"""Run the tests with Windows Python under Wine: `wine.py CACHE [pytest's arguments]`.

`nox -s windows` calls this. The folder CACHE keeps the Wine prefix and Python for the next run.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path, PureWindowsPath

COMPILER = "x86_64-w64-mingw32-gcc"
VERSION = "{}.{}".format(*sys.version_info)  # Ours, so that we can compile the bytecode for it.
RANDOM_BYTES = """
#include <windows.h>
BOOLEAN NTAPI SystemFunction036(PVOID, ULONG);
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE to, SIZE_T size) {
    return SystemFunction036(to, size);
}
"""
"""Wheels that are built with Rust call this function of bcryptprimitives.dll. Wine 8 lacks it."""


def main(cache: Path, arguments: list[str]) -> int:
    tools = ("wine", "wineserver", "micromamba", COMPILER)
    if missing := [tool for tool in tools if not shutil.which(tool)]:
        sys.exit(f"Not on PATH: {', '.join(missing)}. docs/evidence.md names the packages.")
    python = cache / f"python{VERSION}"
    folders = (python, python / "Library/bin", python / "Scripts")
    os.environ.update(
        WINEPREFIX=str(cache / "prefix"),
        WINEDEBUG="-all",
        # No downloads of Mono and Gecko, no menu entries, and no dialog after a crash. And no
        # mount manager, a process that each `stat` would ask for the volume's serial number.
        WINEDLLOVERRIDES="mscoree,mshtml,winemenubuilder.exe,winedbg.exe,mountmgr.sys=",
        WINEPATH=";".join(map(_on_drive, folders)),
    )
    os.environ.pop("CI", None)  # With it, tests fail that lack npm or a browser.
    if captures := os.environ.get("ADT_CAPTURES"):
        os.environ["ADT_CAPTURES"] = _on_drive(Path(captures))
    try:
        if not (python / "bcryptprimitives.dll").exists():
            _set_up(python)
        _install(python)
        return _wine(python / "python.exe", "-m", "pytest", *arguments)
    finally:
        _end_wine()


def _on_drive(path: Path) -> str:
    return str(PureWindowsPath("Z:", path.resolve()))


def _set_up(python: Path) -> None:
    shutil.rmtree(python, ignore_errors=True)  # What an interrupted run left.
    create = "micromamba create -q -y --platform win-64 --override-channels -c conda-forge"
    _run(create, "-p", python, f"python={VERSION}", "nodejs=20")
    for script in python.glob("npm*"):  # It would know no registry. The tests have a stand-in.
        script.unlink()
    (python / "DLLs/_wmi.pyd").unlink(missing_ok=True)  # It crashes Wine 8, and is optional.
    _run("wine winecfg -v win10")
    library = python / "bcryptprimitives.dll"  # Last, as it marks the set-up as whole.
    _run(f"{COMPILER} -shared -x c - -ladvapi32 -o", library, text=RANDOM_BYTES)


def _install(python: Path) -> None:
    """Install the pinned packages, and our wheels with Windows' pip, which makes adt-mcp.exe."""
    with tempfile.TemporaryDirectory() as name:
        pins = Path(name, "pins.txt")
        _run("uv export -q --all-packages --no-emit-workspace --no-hashes -o", pins)
        install = "uv pip install -q --compile-bytecode --python-platform x86_64-pc-windows-msvc"
        _run(install, "pip", "-r", pins, "--target", python / "Lib/site-packages")
        _run("uv build -q --all-packages --wheel -o", name)
        pip = "-m pip install -q --no-index --no-deps --force-reinstall --no-compile"
        if _wine(python / "python.exe", *pip.split(), *Path(name).glob("*.whl")):
            sys.exit("Our wheels could not be installed under Wine.")


def _run(command: str, *more: str | Path, text: str = "") -> None:
    subprocess.run([*command.split(), *more], input=text, text=True, check=True)  # noqa: S603


def _wine(*command: str | Path) -> int:
    """Run a program through pipes: Wine gives Python no valid handle for a file or /dev/null."""
    pipe = subprocess.PIPE
    with subprocess.Popen(  # noqa: S603
        ["wine", *command],  # noqa: S607
        stdin=pipe,
        stdout=pipe,
        stderr=subprocess.STDOUT,
    ) as process:

        def show() -> None:
            assert process.stdout  # noqa: S101
            while data := os.read(process.stdout.fileno(), 4096):
                os.write(1, data)

        (showing := threading.Thread(target=show)).start()
        try:
            return process.wait()
        finally:
            _end_wine()  # A process that a test left would keep the pipe open.
            showing.join()


def _end_wine() -> None:
    """End the processes of our prefix, and no others."""
    for option in ("--kill", "--wait"):
        subprocess.run(["wineserver", option], check=False)  # noqa: S603, S607


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), sys.argv[2:]))
