"""Source as local files, with a sidecar that records what they were downloaded from."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from attrs import frozen

from adt_core._context.base import ServiceContext
from adt_core._gate import files
from adt_core._repository.sources import Source
from adt_core._util import disk
from adt_core.abap.text import source_hash
from adt_core.errors import Conflict, StorageError
from adt_core.objects.file_names import INCLUDE_SUFFIXES
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN
from adt_core.ops.metadata import ObjectInfo

FORMAT_VERSION = 1


@frozen
class Download:
    """The local files of an object."""

    files: Mapping[str, Source]
    """The source in each file, by the file's path."""
    sidecar: Path
    """The JSON file that records where they came from, so that an upload can merge."""
    notes: tuple[str, ...]
    """What became of the files of includes that no longer hold code."""


def save(
    ctx: ServiceContext, path: Path, info: ObjectInfo, found: Sequence[Source]
) -> tuple[Download, dict[str, str]]:
    """Write the files. The result has, by part, the `version_name` of the file before."""

    def sibling(name: str) -> Path:
        return files.confined(ctx.storage, path.with_name(name))

    sidecar = sibling(f"{path.name}.json")
    recorded = _load(sidecar).get("files", {})
    names = {
        part: f"{path.stem}.{suffix}{path.suffix}" for part, suffix in INCLUDE_SUFFIXES.items()
    }
    first, *includes = found
    wanted = {sibling(names[source.part]): source for source in includes if source.has_code}
    wanted = {path: first, **wanted}

    def is_as_downloaded(file: Path) -> bool:
        return bool(source_hash(files.read_text(file)) == recorded.get(file.name, {}).get("hash"))

    for file, source in wanted.items():
        if file.exists() and not (
            is_as_downloaded(file) or source_hash(files.read_text(file)) == source.hash
        ):
            raise Conflict(
                f"{file} holds text that is not from an earlier download. Nothing was written.",
                hint="Write it to SAP first, move it away, or choose another path.",
            )
    for file, source in wanted.items():
        files.write_text(file, source.text + "\n")
    replaced = {
        s.part: version_name(file, recorded.get(file.name, {}).get("hash", ""))
        for file, s in wanted.items()
    }
    notes = []
    for file in map(sibling, names.values() if first.part == MAIN else ()):
        if file not in wanted and file.exists():
            if is_as_downloaded(file):
                disk.remove(file)
                notes.append(f"Removed {file.name}: that include is now empty.")
            else:
                notes.append(f"Kept {file.name}, although SAP has no code in that include.")
    times = {part.name: part.changed_at for part in info.parts}
    document = {
        "version": FORMAT_VERSION,
        "system": ctx.config.name,
        "address": ctx.config.address,
        "object": {"type": info.ref.type.code, "name": info.ref.name},
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
        "files": {
            file.name: {
                "part": s.part,
                "hash": s.hash,
                "changedAt": times.get(s.part, info.changed_at),
            }
            for file, s in wanted.items()
        },
    }
    files.write_text(sidecar, json.dumps(document, indent=2) + "\n")
    saved = {str(file): source for file, source in wanted.items()}
    return Download(saved, sidecar, tuple(notes)), replaced


def version_name(file: Path, digest: str) -> str:
    """The name of a file together with the hash of its baseline."""
    return f"{file.name} {digest}"


def _load(sidecar: Path) -> dict[str, Any]:
    if not sidecar.exists():
        return {}
    try:
        document: dict[str, Any] = json.loads(files.read_text(sidecar))
        version = document["version"]
        if version == FORMAT_VERSION and all(entry["hash"] for entry in document["files"].values()):
            return document
    except (ValueError, KeyError, TypeError, AttributeError):
        version = None
    problem = (
        f"has version {version}, which needs a newer release" if version else "is not a sidecar"
    )
    raise StorageError(f"{sidecar} {problem}. Nothing was written.", hint="Move it away.")


def recorded(ctx: ServiceContext, file: Path, ref: ObjectRef) -> tuple[Path, str, str] | None:
    """The sidecar, part and hash of a file that was downloaded from this object on this system."""
    stem, _, suffix = file.stem.rpartition(".")
    main = f"{stem}{file.suffix}" if suffix in INCLUDE_SUFFIXES.values() else file.name
    for name in dict.fromkeys([file.name, main]):
        sidecar = files.confined(ctx.storage, file.with_name(f"{name}.json"))
        document = _load(sidecar)
        entry = document.get("files", {}).get(file.name)
        is_of_object = document.get("object") == {"type": ref.type.code, "name": ref.name}
        if entry and is_of_object and _is_from(ctx, document):
            return sidecar, entry.get("part", MAIN), entry["hash"]
    return None


def _is_from(ctx: ServiceContext, document: Mapping[str, Any]) -> bool:
    """Whether a sidecar is from this system: by its address, or by name if it has none."""
    if "address" in document:
        return bool(document["address"] == ctx.config.address)
    return document.get("system") == ctx.config.name


def rebase(sidecar: Path, file: Path, text: str) -> None:
    """Record that the file is now based on this text. If that fails, the next upload conflicts."""
    with suppress(StorageError, KeyError):
        document = _load(sidecar)
        document["files"][file.name]["hash"] = source_hash(text)
        files.write_text(sidecar, json.dumps(document, indent=2) + "\n")
