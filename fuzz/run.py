"""Fuzz the parsers with atheris. docs/robustness.md lists the properties.

A target is a module `fuzz_NAME` with `check(data)`, `seeds(files)`, `WORDS` and `MAX_BYTES`. A run
goes on after a failure, and keeps the shortest input for each place that failed.
"""

import argparse
import hashlib
import importlib
import random
import subprocess
import sys
import tempfile
import time
import traceback
import zlib
from pathlib import Path

HERE = Path(__file__).parent
TARGETS = sorted(path.stem.removeprefix("fuzz_") for path in HERE.glob("fuzz_*.py"))
PARSERS = ["adt_core.abap", "adt_core.wire", "adt_core.ops.data", "xmltodict"]
MAX_SEEDS = 400

PUMP_EVERY = 400
SMALL, FACTOR = 4000, 8
SLOW = 0.25
"""Seconds below which the clock says too little."""


def require_linear(check, data: bytes) -> None:
    """Repeat a piece of the input: 8 times the size may take 24 times as long, not 64."""
    choice = random.Random(data)
    start = choice.randrange(len(data))
    piece = data[start : start + choice.choice([1, 2, 4, 8, 16, 40, 120, len(data)])]

    def seconds(size: int) -> float:
        pumped = data[:start] + piece * (size // len(piece)) + data[start:]
        before = time.process_time()
        check(pumped)
        return time.process_time() - before

    def is_steep() -> bool:
        large = seconds(SMALL * FACTOR)
        return large > SLOW and large > 3 * FACTOR * seconds(SMALL)

    if is_steep() and is_steep():
        raise TimeoutError(f"Time grows faster than the input, when {piece!r} at {start} repeats.")


def examine(check, data: bytes) -> None:
    check(data)
    if data and zlib.crc32(data) % PUMP_EVERY == 0:
        require_linear(check, data)


def fuzz(name: str, options: argparse.Namespace, scratch: Path) -> None:
    """The fuzzer ends the process, so each target needs one of its own."""
    import atheris

    with atheris.instrument_imports(include=PARSERS):
        target = importlib.import_module(f"fuzz_{name}")
    files = sorted(path for top in options.corpus for path in top.rglob("*") if path.is_file())
    seeds = sorted({seed[: target.MAX_BYTES] for seed in target.seeds(files)})
    corpus, words = scratch / "corpus", scratch / "words"
    corpus.mkdir()
    chosen = random.Random(options.seed).sample(seeds, min(len(seeds), MAX_SEEDS))
    for number, seed in enumerate(chosen):
        (corpus / str(number)).write_bytes(seed)
    escaped = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in target.WORDS)
    words.write_text("".join(f'"{word}"\n' for word in escaped))

    def one(data: bytes) -> None:
        try:
            examine(target.check, data)
        except Exception as error:  # noqa: BLE001 - Each is a finding.
            last = traceback.extract_tb(error.__traceback__)[-1]
            place = f"{type(error).__name__}-{Path(last.filename).stem}-{last.lineno}"
            if isinstance(error, TimeoutError):
                place += f"-{hashlib.sha256(data).hexdigest()[:6]}"
            kept = options.findings / f"{name}-{place}"
            if not kept.exists() or len(data) < kept.stat().st_size:
                kept.write_bytes(data)

    flags = {
        "max_total_time": options.seconds,
        "max_len": target.MAX_BYTES,
        "seed": options.seed,
        "dict": words,
        "timeout": 120,
        "artifact_prefix": f"{options.findings}/{name}-",
    }
    atheris.Setup([name, str(corpus), *(f"-{key}={value}" for key, value in flags.items())], one)
    atheris.Fuzz()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", help=f"of {', '.join(TARGETS)}; default: all")
    parser.add_argument("--corpus", type=Path, action="append", default=[], help="a folder")
    parser.add_argument("--seconds", type=int, default=180, help="for each target")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--findings", type=Path, default=HERE / "findings", help="a folder")
    parser.add_argument("--replay", type=Path, help="check one finding again; needs no atheris")
    parser.add_argument("--worker", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.targets) - set(TARGETS):
        parser.error(f"no such target: {', '.join(sorted(unknown))}")
    if missing := [str(folder) for folder in options.corpus if not folder.is_dir()]:
        parser.error(f"no such folder: {', '.join(missing)}")
    if options.replay:
        target = importlib.import_module(f"fuzz_{options.replay.name.partition('-')[0]}")
        examine(target.check, options.replay.read_bytes())
        return 0
    options.findings.mkdir(parents=True, exist_ok=True)
    if options.worker:
        fuzz(options.worker[0], options, Path(options.worker[1]))
    failed = False
    for name in options.targets or TARGETS:
        with tempfile.TemporaryDirectory() as scratch:
            command = [sys.executable, *sys.argv, "--worker", name, scratch]
            done = subprocess.run(command, capture_output=True, check=False)
        log = done.stderr.decode(errors="replace").splitlines()
        summary = log[-30:] if done.returncode else [line for line in log if "\tDONE " in line]
        found = sorted(options.findings.glob(f"{name}-*"))
        print(f"{name}:", *summary, *(f"  FOUND {path}" for path in found), sep="\n", flush=True)
        failed = failed or bool(found or done.returncode)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
