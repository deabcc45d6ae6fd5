"""Which rules and which syntax suit a system."""

import asyncio
import json
import time
from contextlib import suppress
from pathlib import Path

from attrs import define, evolve

from adt_core._context.base import ServiceContext
from adt_core._gate import files
from adt_core._lint.model import Preset
from adt_core._repository.system import is_cloud, release_of
from adt_core.errors import AdtError, StorageError
from adt_core.ops.system import Release

NEWEST = "v816"

_FORMAT_VERSION = 1
_TIMEOUT = 10
_RETRY_AFTER = 60

_ERRORS = """
    parser_error cds_parser_error begin_end_names method_implemented_twice parser_702_chaining
    inline_data_old_versions
"""
_CLOUD_ERRORS = "cloud_types strict_sql obsolete_statement"
# Each can be judged on one object, and has no fix that could change what the code does.
_WARNINGS = """
    ambiguous_statement call_transaction_authority_check cds_legacy_view check_subrc
    classic_exceptions_overlap colon_missing_space contains_tab cyclomatic_complexity
    dangerous_statement db_operation_in_loop empty_statement empty_structure identical_conditions
    identical_contents identical_move indentation keyword_case line_length max_one_statement nesting
    obsolete_statement parser_missing_space preferred_compare_operator rfc_error_handling
    sequential_blank space_before_colon space_before_dot sy_modification try_without_catch
    unreachable_code when_others_last whitespace_end
"""


def severities(preset: Preset) -> dict[str, str]:
    """The rules that a preset turns on."""
    errors = f"{_ERRORS} {_CLOUD_ERRORS if preset.name == 'cloud' else ''}"
    return dict.fromkeys(_WARNINGS.split(), "Warning") | dict.fromkeys(errors.split(), "Error")


def for_release(release: Release) -> Preset | None:
    """The preset that fits a release. None if the release is unknown."""
    if release.is_cloud:
        return Preset("cloud", "Cloud", "SAP_CLOUD is installed")
    if release.number is None:
        return None
    return Preset("onprem", _syntax(release.number, release.level), f"SAP_BASIS {release.name}")


def _syntax(release: int, level: str) -> str:
    """The newest syntax that abaplint knows and the release has."""
    if release == 740:
        package = int(level) if level.strip().isdecimal() else 8
        return f"v740sp0{8 if package >= 8 else 5 if package >= 5 else 2}"
    if release < 750:
        return "v702" if release >= 702 else "v700"
    return f"v{release}" if release <= 758 else NEWEST


@define
class _LastFailure:
    """The last failure to ask SAP, so that not every lint waits for a system that is down."""

    problem: str = ""
    again_at: float = 0


async def detect(ctx: ServiceContext) -> Preset:
    """The preset for the system. If SAP does not answer, the one from last time, or the default."""
    failure = ctx.memory.state(_LastFailure)
    if ctx.memory.release is None and time.monotonic() >= failure.again_at:
        try:
            await asyncio.wait_for(is_cloud(ctx), _TIMEOUT)
        except (AdtError, TimeoutError) as error:
            failure.problem = getattr(error, "message", f"No answer in {_TIMEOUT} s.")
            failure.again_at = time.monotonic() + _RETRY_AFTER
    if preset := _current(ctx):
        return preset
    answered = ctx.memory.release is not None
    why = "SAP does not tell its release" if answered else f"SAP was not reached: {failure.problem}"
    if preset := _remembered(ctx):
        return evolve(preset, origin=f"as last seen; {why}")
    return Preset("onprem", NEWEST, f"the default; {why}")


def without_asking(ctx: ServiceContext) -> Preset:
    """The preset without a request. A remembered release is not used: it may be outdated."""
    if preset := _current(ctx):
        return preset
    preset = _remembered(ctx)
    return preset if preset and preset.name == "cloud" else Preset("onprem", NEWEST, "the default")


def _file(ctx: ServiceContext) -> Path:
    return ctx.storage.cache / "lint" / "systems" / f"{ctx.config.identity}.json"


def _current(ctx: ServiceContext) -> Preset | None:
    config = ctx.config
    if config.system_type == "btp" or config.abap_release:
        preset = for_release(ctx.memory.release or release_of(config, ()))
        return preset and evolve(preset, origin="as configured")
    preset = for_release(ctx.memory.release or Release())
    if preset and evolve(preset, origin="as last seen") != _remembered(ctx):
        record = {"v": _FORMAT_VERSION, "preset": preset.name, "syntax": preset.abap_version}
        with suppress(StorageError):
            files.write_text(_file(ctx), json.dumps(record))
    return preset


def _remembered(ctx: ServiceContext) -> Preset | None:
    preset = _stored(ctx)
    is_overruled = preset and preset.name == "cloud" and ctx.config.system_type == "onprem"
    return None if is_overruled else preset


def _stored(ctx: ServiceContext) -> Preset | None:
    with suppress(OSError, ValueError):
        match json.loads(_file(ctx).read_bytes()):
            case {"v": version, "preset": "cloud" | "onprem" as name, "syntax": str(syntax)}:
                return Preset(name, syntax, "as last seen") if version == _FORMAT_VERSION else None
    return None
