"""Finding a program to start."""

import os
import shutil
import sys
from pathlib import Path


def find_program(name: str) -> str | None:
    """The path of a program on the PATH.

    On Windows, `shutil.which` looks in the working folder first, where callers may write files,
    and it can return `node.js`, or the shell script `npm` that lies beside `npm.cmd`.
    """
    if sys.platform != "win32" or Path(name).name != name:
        return shutil.which(name)
    endings = ("",) if Path(name).suffix.lower() in {".exe", ".cmd"} else (".exe", ".cmd", ".bat")
    folders = filter(Path.is_absolute, (Path(each.strip('"')) for each in os.get_exec_path()))
    files = (str(folder / f"{name}{ending}") for folder in folders for ending in endings)
    return next(filter(os.path.isfile, files), None)
