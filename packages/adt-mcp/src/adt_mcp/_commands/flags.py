"""Settings on the command line, as ARC-1 takes them: `--allow-writes=true` sets the variable."""

import argparse
from collections.abc import Sequence

FLAGS = (
    *("url", "user", "client", "language", "insecure", "system-type", "abap-release", "read-only"),
    *("allow-writes", "allow-data-preview", "allow-free-sql", "allow-transport-writes"),
    *("allow-git-writes", "allowed-packages", "allowed-transports", "deny-actions"),
    *("lint-before-write", "check-before-write", "abaplint-config", "max-concurrent"),
    *("allow-execute", "allow-debug", "allow-raw-writes", "blocked-tables", "review"),
)
"""The settings that have a flag. None is a secret: other users can read a command line."""

HELP = f"--NAME=VALUE sets the variable SAP_NAME, for: {', '.join(FLAGS)}."


def split_settings(argv: Sequence[str] | None) -> tuple[list[tuple[str, str]], list[str]]:
    """The variable and value that each flag stands for, and the other words."""
    parser = argparse.ArgumentParser("adt-mcp", add_help=False, allow_abbrev=False, usage=HELP)
    for flag in FLAGS:
        parser.add_argument(f"--{flag}", action="append", default=[])
    given, rest = parser.parse_known_args(argv)
    return [(f"SAP_{key.upper()}", v) for key, values in vars(given).items() for v in values], rest
