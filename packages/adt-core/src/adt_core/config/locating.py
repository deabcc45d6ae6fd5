"""Which file holds the configuration."""

import tomllib
from pathlib import Path

from adt_core.config.model import home
from adt_core.config.values import variable

NAMES_A_SYSTEM = {
    "url",
    "btp_service_key",
    "btp_service_key_file",
    "btp_destination",
    "btp_pp_destination",
}


def config_file(path: str | Path | None = None) -> Path | None:
    """The file that `load_config` reads, even if it is not there yet. None for variables."""
    if named := path or variable("ADT_MCP_CONFIG"):
        return Path(named).expanduser().absolute()
    from_variables = (f"SAP_{key.upper()}" for key in NAMES_A_SYSTEM)
    return None if any(map(variable, from_variables)) else home("config") / "config.toml"


def is_blank_config(file: Path | None) -> bool:
    """Whether this is a file that does not exist yet, or that sets nothing."""
    try:
        document = tomllib.loads(file.read_text("utf-8-sig")) if file else None
    except FileNotFoundError:
        return True
    except (OSError, ValueError):
        return False
    return document is not None and not any(v for k, v in document.items() if k != "version")
