"""The settings of the server itself. Those of the systems belong to the SDK."""

import os
from typing import Literal, Self

from attrs import frozen

from adt_core.config.values import as_boolean, variable
from adt_core.errors import ConfigError


@frozen(kw_only=True)
class Settings:
    """How the server lists tools and answers calls.

    `job_after` is the seconds after which a call becomes a job; None waits for ever.
    `strict` refuses every unknown key, as no client is there that could have added it.
    `one_shot` says that the server ends after one call.
    `format` is the form of an answer that has two, where the call names none.
    """

    core_only: bool = False
    job_after: float | None = 45
    paged: bool = True
    strict: bool = False
    one_shot: bool = False
    format: Literal["json", "text"] = "json"
    nullable_optionals: bool = False

    @classmethod
    def from_environment(cls) -> Self:
        tools = os.environ.get("ADT_MCP_TOOLS", "").strip().lower() or "full"
        if tools not in {"core", "full"}:
            raise ConfigError(f"ADT_MCP_TOOLS is core or full, not {tools!r}.")
        job_after = os.environ.get("ADT_MCP_JOB_AFTER", "").strip() or "45"
        if not job_after.replace(".", "", 1).isdecimal():
            raise ConfigError(f"ADT_MCP_JOB_AFTER is a number of seconds, not {job_after!r}.")
        nullable = "ADT_MCP_NULLABLE_OPTIONALS"
        return cls(
            core_only=tools == "core",
            job_after=float(job_after),
            nullable_optionals=as_boolean(variable(nullable) or False, nullable),
        )
