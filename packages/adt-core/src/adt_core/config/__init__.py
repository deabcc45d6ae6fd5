"""Which systems there are, how to reach them, and what each permits."""

from adt_core.config.loading import load_config, with_logon
from adt_core.config.model import Config, Secret, Storage, SystemConfig

__all__ = ["Config", "Secret", "Storage", "SystemConfig", "load_config", "with_logon"]
