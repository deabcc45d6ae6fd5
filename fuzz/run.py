"""Fuzz the parsers with atheris. docs/performance.md lists the properties.

A target is a module `fuzz_NAME` with `check(data)`, `seeds(files)`, `WORDS` and `MAX_BYTES`. A run
goes on after a failure, and keeps the shortest input for each place that failed.
"""

import argparse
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

SMALL, FACTOR = 2000, 8
SLOW = 0.15
"""Seconds below which the clock says too little."""


def keep(findings: Path, name: str, error: Exception, data: bytes) -> None:
    last = traceback.extract_tb(error.__traceback__)[-1]
    kept = findings / f"{name}-{type(error).__name__}-{Path(last.filename).stem}-{last.lineno}"
    if not kept.exists() or len(data) < kept.stat().st_size:
        kept.write_bytes(data)


def stretch(name: str, options: argparse.Namespace, corpus: Path) -> int:
    """Repeat a piece of an input: 8 times the size may take 24 times as long, not 64.

    The fuzzer's own inputs are too short to show that. The result is the number of tries.
    """
    target, dice = importlib.import_module(f"fuzz_{name}"), random.Random(options.seed)
    inputs = sorted(path.read_bytes() for path in corpus.iterdir())

    def seconds(data: bytes) -> float:
        before = time.process_time()
        try:
            target.check(data)
        except Exception as error:  # noqa: BLE001 - Each is a finding.
            keep(options.findings, name, error, data)
        return time.process_time() - before

    deadline, tries = time.monotonic() + options.seconds / 3, 0
    while time.monotonic() < deadline:
        data = dice.choice(inputs)
        at = dice.randint(0, len(data))
        words = "".join(dice.choices(target.WORDS, k=dice.randint(1, 2))).encode()
        piece = dice.choice([data[at : at + dice.choice([1, 2, 8, 40, 200])], words]) or words
        small, large = (
            data[:at] + piece * (size // len(piece)) + data[at:] for size in (SMALL, SMALL * FACTOR)
        )
        if all((t := seconds(large)) > SLOW and t > 3 * FACTOR * seconds(small) for _ in range(2)):
            (options.findings / f"{name}-steep-{zlib.crc32(piece):08x}").write_bytes(large)
        tries += 1
    return tries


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
            target.check(data)
        except Exception as error:  # noqa: BLE001 - Each is a finding.
            keep(options.findings, name, error, data)

    flags = {
        "max_total_time": options.seconds,
        "max_len": target.MAX_BYTES,
        "seed": options.seed,
        "dict": words,
        "timeout": 60,
        "report_slow_units": 60,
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
        target.check(options.replay.read_bytes())
        return 0
    options.findings.mkdir(parents=True, exist_ok=True)
    if options.worker:
        fuzz(options.worker[0], options, Path(options.worker[1]))
    failed = False
    for name in options.targets or TARGETS:
        with tempfile.TemporaryDirectory() as scratch:
            command = [sys.executable, *sys.argv, "--worker", name, scratch]
            done = subprocess.run(command, capture_output=True, check=False)
            tries = 0 if done.returncode else stretch(name, options, Path(scratch) / "corpus")
        log = done.stderr.decode(errors="replace").splitlines()
        summary = log[-30:] if done.returncode else [line for line in log if "\tDONE " in line]
        found = sorted(options.findings.glob(f"{name}-*"))
        print(
            f"{name}: {tries} stretched",
            *summary,
            *(f"  FOUND {path}" for path in found),
            sep="\n",
            flush=True,
        )
        failed = failed or bool(found or done.returncode)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
