"""Which systems there are, how to reach them, and what each permits."""

from adt_core.config.addresses import is_loopback, is_secure_url
from adt_core.config.credentials import Credentials, Principal, Proof, TokenCallback
from adt_core.config.folders import home
from adt_core.config.limits import STRICTER
from adt_core.config.loading import load_config, restricted, set_variable, with_logon
from adt_core.config.locating import config_file, is_blank_config
from adt_core.config.model import (
    FILE_KEYS,
    LOGON_KEYS,
    SECRET_KEYS,
    Config,
    Storage,
    SystemConfig,
    logon_methods,
)
from adt_core.config.secret import Secret, forget_secret, store_secret
from adt_core.config.service_key import CloudBinding, OAuthClient, read_binding

__all__ = [
    "FILE_KEYS",
    "LOGON_KEYS",
    "SECRET_KEYS",
    "STRICTER",
    "CloudBinding",
    "Config",
    "Credentials",
    "OAuthClient",
    "Principal",
    "Proof",
    "Secret",
    "Storage",
    "SystemConfig",
    "TokenCallback",
    "config_file",
    "forget_secret",
    "home",
    "is_blank_config",
    "is_loopback",
    "is_secure_url",
    "load_config",
    "logon_methods",
    "read_binding",
    "restricted",
    "set_variable",
    "store_secret",
    "with_logon",
]
