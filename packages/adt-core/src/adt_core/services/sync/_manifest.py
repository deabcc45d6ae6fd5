"""Reading `manifest.json`."""

import json
from collections import Counter
from collections.abc import Iterable
from typing import Any

from adt_core._repository import resolve
from adt_core.errors import InvalidInput
from adt_core.objects import types
from adt_core.objects.refs import object_name
from adt_core.objects.types import MAIN, Content
from adt_core.services.sync._folder import SyncFolder
from adt_core.services.sync._model import FolderContents, FolderObject

MANIFEST = "manifest.json"


def read(folder: SyncFolder) -> FolderContents | None:
    """None if the folder has no manifest. Every path in it is checked, whatever the scope."""
    name = folder.name_on_disk(MANIFEST)
    text = folder.read(name)
    if text is None:
        return None
    try:
        return _contents(folder, json.loads(text, object_pairs_hook=_lowered))
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{name} is not JSON: {error}") from None
    except InvalidInput as error:
        raise InvalidInput(f"{name}: {error.message}", hint=error.hint) from None


def _lowered(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    _require_unique("The key", (key.strip().lower() for key, _ in pairs))
    return {key.strip().lower(): value for key, value in pairs if value is not None}


def _require_unique(what: str, names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InvalidInput(f"{what} {name} is given twice.")


def _text(entry: dict[str, Any], key: str, *, required: bool = False) -> str:
    value = entry.get(key, "")
    if not isinstance(value, str):
        raise InvalidInput(f'"{key}" must be a text, not {json.dumps(value)[:40]}.')
    if required and not value.strip():
        raise InvalidInput(f'"{key}" is missing.')
    return value.strip()


def _contents(folder: SyncFolder, raw: object) -> FolderContents:
    if not (isinstance(raw, dict) and isinstance(raw.get("objects"), list) and raw["objects"]):
        raise InvalidInput('It needs "package" and a list "objects" that is not empty.')
    items = []
    for number, entry in enumerate(raw["objects"], 1):
        try:
            items.append(_item(folder, entry))
        except InvalidInput as error:
            raise InvalidInput(f"Object {number}: {error.message}", hint=error.hint) from None
    _require_unique("The object", (item.key for item in items))
    _require_unique("The file", (name.lower() for item in items for name in item.files.values()))
    purpose = _text(raw, "purpose").lower()
    if purpose not in {"", "ut"}:
        raise InvalidInput(f'"purpose" is "ut" or left out, not "{purpose}".')
    return FolderContents(
        items=tuple(items),
        package=object_name(_text(raw, "package", required=True)),
        has_manifest=True,
        name=_text(raw, "case").upper(),
        system=_text(raw, "system"),
        is_unit_test=purpose == "ut",
    )


def _item(folder: SyncFolder, entry: object) -> FolderObject:
    if not (isinstance(entry, dict) and isinstance(named := entry.get("files", {}), dict)):
        raise InvalidInput('It must be a JSON object, and so must its "files".')
    kind, name = (_text(entry, key, required=True) for key in ("type", "name"))
    ref = resolve.as_named(kind, name, _text(entry, "group") or None)
    action = _text(entry, "action", required=True).lower()
    if action not in {"create", "edit"}:
        raise InvalidInput(f'"action" is "create" or "edit", not "{action}".')
    phase = str(entry.get("phase", "")).strip().removesuffix(".0")
    if phase and not phase.isdecimal():
        raise InvalidInput(f'"phase" must be a whole number, not {phase[:40]}.')
    files = {
        ref.type.part(role): folder.name_on_disk(_text(named, role, required=True))
        for role in named
    }
    fields: dict[str, object] = {}
    if ref.type is types.SERVICE_BINDING:
        if files:
            raise InvalidInput(f"{ref} has no source, and so no files.")
        fields = {
            "serviceDefinition": _text(entry, "service_definition", required=action == "create"),
            "odataVersion": _text(entry, "binding_version") or None,
        }
    elif ref.type.content is Content.DOCUMENT:
        raise InvalidInput(f"A {ref.type.label} has no source that a file could hold.")
    elif not files or (action == "create" and MAIN not in files):
        raise InvalidInput(f'{ref} needs a "main" file.')
    return FolderObject(
        ref=ref,
        files={part: files[part] for part in ref.type.parts if part in files},
        action="create" if action == "create" else "edit",
        phase=int(phase) if phase else None,
        description=_text(entry, "description") or None,
        fields=fields,
    )
