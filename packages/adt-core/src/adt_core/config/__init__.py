"""Which systems there are, how to reach them, and what each permits."""

from adt_core.config.credentials import Credentials, Proof, TokenCallback
from adt_core.config.loading import load_config, with_logon
from adt_core.config.model import Config, Storage, SystemConfig
from adt_core.config.secret import Secret, forget_secret, store_secret

__all__ = [
    "Config",
    "Credentials",
    "Proof",
    "Secret",
    "Storage",
    "SystemConfig",
    "TokenCallback",
    "forget_secret",
    "load_config",
    "store_secret",
    "with_logon",
]
