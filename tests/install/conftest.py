"""A user's machine: a Git URL of the working tree, a shell without the checkout, a decoy index."""

import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
NAMES = ("adt-core", "adt-mcp", "adt-testkit")
GIT = "git -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false"


class Decoy(SimpleHTTPRequestHandler):
    """An index with our names on it. For any other, installers go on to their usual one."""

    def log_request(self, *_):
        if re.search("adt[-_.](core|mcp|testkit)", self.path, re.IGNORECASE):
            self.server.asked.append(self.path)

    def log_error(self, *_):
        pass


def write_decoy(folder, name):
    stem = f"{name.replace('-', '_')}-0.1.0"
    folder.mkdir()
    with zipfile.ZipFile(folder / f"{stem}-py3-none-any.whl", "w") as wheel:
        files = {
            "METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 0.1.0\n",
            "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            "RECORD": "",
        }
        for file, text in files.items():
            wheel.writestr(f"{stem}.dist-info/{file}", text)
        wheel.writestr("decoy.py", "")


@pytest.fixture(scope="session")
def decoy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("decoy")
    for name in NAMES:
        write_decoy(folder / name, name)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Decoy, directory=folder)) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """What a commit of the working tree would hold."""
    folder = tmp_path_factory.mktemp("repository")
    listed = subprocess.check_output(["git", "ls-files", "-zco", "--exclude-standard"], cwd=ROOT)
    for name in filter(None, os.fsdecode(listed).split("\0")):
        if (ROOT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name, follow_symlinks=False)
    subprocess.check_call(
        f"git init -q && git add -Af && {GIT} commit -qm 1", shell=True, cwd=folder
    )
    return folder


class Shell:
    """Runs commands in a folder that also stands in for the home of whatever they install."""

    def __init__(self, home, repository, decoy):
        self.home, self.cwd, self._repository, self._decoy = home, home, repository, decoy
        (tools := home / "bin").mkdir()
        for tool in ("uv", "node", "npx"):
            if path := shutil.which(tool):
                (tools / tool).symlink_to(path)
        # The system's Python, if it will do, as that is the one that refuses `pip install`.
        probe = ["/usr/bin/python3", "-c", "import ensurepip, pip, tomllib"]
        fits = Path(probe[0]).exists() and not subprocess.call(probe, stderr=subprocess.DEVNULL)
        (tools / "python3").symlink_to(probe[0] if fits else Path(sys.executable).resolve())
        ours = ("SAP_", "ADT_", "VIRTUAL_ENV", "PYTHON", "PYTEST_", "UV_PROJECT")
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(ours)} | {
            "REPO": repository.as_uri(),
            "PATH": os.pathsep.join(map(str, [home / "venv/bin", tools, "/usr/bin", "/bin"])),
            "ADT_MCP_HOME": str(home / "stored"),
            "UV_TOOL_DIR": str(home / "tools"),
            "UV_TOOL_BIN_DIR": str(home / "commands"),
            "UV_PYTHON_DOWNLOADS": "never",
            "UV_INDEX": f"{decoy.url} {os.environ.get('UV_INDEX', '')}".strip(),
            "PIP_EXTRA_INDEX_URL": f"{decoy.url} {os.environ.get('PIP_EXTRA_INDEX_URL', '')}",
            "no_proxy": f"127.0.0.1,{os.environ.get('no_proxy', '')}",
        }

    def run(self, script, *, code=0):
        with subprocess.Popen(
            ["bash", "-ec", script],
            cwd=self.cwd,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            start_new_session=True,
        ) as process:
            try:
                output, _ = process.communicate(timeout=240)
            except BaseException:
                os.killpg(process.pid, signal.SIGKILL)  # With all that the script started.
                raise
        assert process.returncode == code, f"{script}\n{output}"
        return output

    def clone(self, *, with_uv=True):
        """Go on in a copy of the repository, with uv where the manual puts it."""
        self.run('git clone -q "$REPO" adt')
        self.cwd /= "adt"
        if with_uv:
            self.run('mkdir -p .uv/bin && ln -s "$(command -v uv)" .uv/bin/')

    def follow(self, heading, *, then=""):
        """Run the commands under a heading of the manual. None may ask an index for our names."""
        page = (ROOT / "docs" / "installation.md").read_text("utf-8")
        section = page.split(f"\n## {heading}\n")[1].partition("\n## ")[0]
        [script] = re.findall(r"```sh\n(.*?)```", section, re.DOTALL)
        self._decoy.asked.clear()
        output = self.run(script + then)
        assert self._decoy.asked == []
        return output

    def publish(self, path, text):
        """A new commit behind the Git URL."""
        (self._repository / path).write_text(text)
        self.run(f"cd '{self._repository}' && git add -A && {GIT} commit -qm 2")


@pytest.fixture
def shell(tmp_path, repository, decoy):
    return Shell(tmp_path, repository, decoy)


@pytest.fixture(scope="session")
def built(tmp_path_factory, repository, decoy):
    """A clone with its wheels in `dist`."""
    shell = Shell(tmp_path_factory.mktemp("build"), repository, decoy)
    shell.clone()
    shell.follow("Building wheels")
    return shell.cwd
