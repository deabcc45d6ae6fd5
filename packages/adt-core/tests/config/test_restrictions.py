"""A restriction holds, whether it comes from the file, a variable or a flag."""

import os

import attrs
import pytest

from adt_core import Policy, errors, load_config
from adt_core.config.limits import STRICTER
from adt_core.config.loading import set_variable

SWITCHES = [field.name for field in attrs.fields(Policy) if field.name.startswith("allow_")]
LOGON = {"SAP_URL": "https://dev.invalid", "SAP_USER": "ME", "SAP_PASSWORD": "x"}
# The key, a lax value, a strict one, and what holds of the two.
CASES = [
    *((key, "true", "false", False) for key in (*SWITCHES, "insecure", "batch")),
    ("read_only", "false", "true", True),
    ("check_before_write", "false", "true", True),
    ("lint_before_write", "false", "true", True),
    ("review", "never", "Always", "always"),
    ("max_concurrent", "20", "2", 2),
    ("allowed_packages", "Z*,$TMP", "ZSHOP*,YOTHER", {"ZSHOP*"}),
    ("allowed_packages", "Z*", "Y*", set()),
    ("allowed_transports", "*", "DEVK900001", {"DEVK900001"}),
    ("unblocked_tables", "USR02,PA0*", "PA0001", {"PA0001"}),
    ("blocked_tables", "ZA", "ZB ZC", {"ZA", "ZB", "ZC"}),
    ("deny_actions", "SAPGit", "SAPDebug", {"SAPGit", "SAPDebug"}),
]


def value_of(config, key):
    system = config.system()
    value = getattr(system.policy if hasattr(system.policy, key) else system, key)
    return set(value) if isinstance(value, tuple) else value


@pytest.fixture
def from_file(tmp_path):
    def load(lines="", top=""):
        path = tmp_path / "config.toml"
        logon = 'url = "https://dev.invalid"\nuser = "ME"\npassword = "env:PW"'
        path.write_text(f"{top}\n[systems.DEV]\n{logon}\n{lines}")
        return load_config(path)

    return load


def test_every_permission_has_a_case():
    assert {key for key, *_ in CASES} == STRICTER.keys() >= attrs.fields_dict(Policy).keys()


@pytest.mark.parametrize(("key", "lax", "strict", "holds"), CASES)
def test_the_stricter_of_two_sources_holds(from_file, monkeypatch, key, lax, strict, holds):
    name = f"SAP_{key.upper()}"
    for first, second in ((lax, strict), (strict, lax)):
        monkeypatch.setenv(name, first)
        assert value_of(from_file(f'{key} = "{second}"'), key) == holds
        set_variable(name, second)
        with monkeypatch.context() as alone:
            for variable, text in LOGON.items():
                alone.setenv(variable, text)
            assert value_of(load_config(), key) == holds


def test_a_variable_that_would_permit_more_is_warned_of(from_file, monkeypatch):
    monkeypatch.setenv("SAP_ALLOW_WRITES", "true")
    monkeypatch.setenv("SAP_ALLOW_DEBUG", "false")
    monkeypatch.setenv("SAP_ALLOWED_PACKAGES", "zshop")
    config = from_file('allow_debug = true\nallowed_packages = ["Z*"]')
    assert config.warnings == (
        "SAP_ALLOW_WRITES cannot permit more than the configuration file does.",
    )
    assert not config.system().policy.allow_writes


def test_a_blank_flag_lifts_nothing(monkeypatch):
    monkeypatch.setenv("SAP_READ_ONLY", "true")
    set_variable("SAP_READ_ONLY", " ")
    assert os.environ["SAP_READ_ONLY"] == "true"


def test_a_mistyped_restriction_is_an_error(from_file, monkeypatch):
    monkeypatch.setenv("SAP_ALLOW_WRITES", "flase")
    with pytest.raises(errors.ConfigError, match="SAP_ALLOW_WRITES must be true or false"):
        from_file("allow_writes = true")


def test_only_folders_under_both_lists_of_roots_count(from_file, monkeypatch, tmp_path):
    monkeypatch.setenv("SAP_FILE_ROOTS", f"{tmp_path},/elsewhere")
    assert from_file(top='file_roots = ["work"]').storage.file_roots == (tmp_path / "work",)
    assert from_file(top="file_roots = []").storage.file_roots == ()


@pytest.mark.parametrize("table", ["USR02", "rfcdes", "PA0008", "PA0009", "PCL2", "LFBK", "TIBAN"])
def test_a_list_of_blocked_tables_adds_to_the_built_in_one(from_file, table):
    for lines in ("", "blocked_tables = []", 'blocked_tables = ["ZPAY"]'):
        with pytest.raises(errors.Refused, match="SAP_UNBLOCKED_TABLES"):
            from_file(lines).system().policy.check_table(table)
    from_file(f'unblocked_tables = ["{table}"]').system().policy.check_table(table)


def test_a_table_that_is_blocked_by_name_cannot_be_unblocked(from_file):
    policy = from_file('unblocked_tables = ["*"]', 'blocked_tables = ["USR02"]').system().policy
    policy.check_table("PA0008")
    with pytest.raises(errors.Refused, match="SAP_BLOCKED_TABLES"):
        policy.check_table("USR02")


@pytest.mark.parametrize("table", ["PAT01", "T512W", "BNKA", "CDPOS", "USR21"])
def test_tables_that_developers_need_stay_open(table):
    assert Policy().check_table(table) is None


def test_the_blocked_sources_of_arc_1_are_blocked(from_file, monkeypatch):
    monkeypatch.setenv("SAP_BLOCKED_DATA_SOURCES", "ZPAY")
    monkeypatch.setenv("SAP_BLOCKED_TABLES", "ZBONUS")
    assert from_file().system().policy.blocked_tables == ("ZBONUS", "ZPAY")
