"""Hiding the server's file paths from remote callers."""

from adt_core import Config, Storage
from adt_core.config import home
from adt_core.errors import ConfigError


def without_own_paths(text: str, config: Config | ConfigError) -> str:
    """The text with placeholders for the server's paths, except the file roots that callers use."""
    storage = config.storage if isinstance(config, Config) else Storage()
    systems = config.systems.values() if isinstance(config, Config) else ()
    files = [*storage.private_files, storage.audit_path, storage.journal_path]
    files += [system.ca_file for system in systems]
    names = {file: file.name for file in files if file}
    names |= {storage.state: "<state>", storage.cache: "<cache>", home("config"): "<config>"}
    for path in sorted(names, key=lambda path: -len(str(path))):
        if not any(root.is_relative_to(path) for root in storage.file_roots):
            quoted = repr(str(path))[1:-1]  # An OSError doubles the backslashes of Windows.
            text = text.replace(quoted, names[path]).replace(str(path), names[path])
    return text
