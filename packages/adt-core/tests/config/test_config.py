"""Configuration from variables and from the file."""

import pytest

from adt_core import Effect, Policy, Storage, errors, load_config

FILE = """\
version = 1
default_system = "dev"
deny_actions = ["SAPWrite.delete"]

[audit]
path = "logs/audit.jsonl"

[systems.DEV]
url = "https://dev.invalid:44300/"
client = 1
user = "ME"
password = "env:DEV_PASSWORD"
ca_file = "ca.pem"
allow_writes = true
allowed_packages = ["$TMP", "Z*"]

[systems.PRD]
url = "https://prd.invalid"
user = "ME"
password = "keyring:PRD"
allow_writes = true
read_only = true
"""


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "c.toml").write_bytes(text.encode())
        return load_config(tmp_path / "c.toml")

    return load


def test_the_file(load, tmp_path, monkeypatch):
    config = load(FILE)
    dev, prd = config.system(), config.system("prd")
    assert (dev.url, dev.client, dev.ca_file) == (
        "https://dev.invalid:44300",
        "001",
        tmp_path / "ca.pem",
    )
    assert config.storage.audit_file == tmp_path / "logs" / "audit.jsonl"
    assert dev.policy.allows(Effect.WRITE)
    assert not prd.policy.allows(Effect.WRITE)
    assert prd.policy.denies("SAPWrite.delete")
    with pytest.raises(errors.ConfigError, match="no password in env:DEV_PASSWORD"):
        dev.password.reveal()
    monkeypatch.setenv("DEV_PASSWORD", "s3cr3t")
    assert dev.password.reveal() == "s3cr3t"


def test_the_file_as_people_save_it(load):
    saved = "\ufeff\r\n" + FILE.replace("allow_writes", "Allow_Writes").replace("\n", "\r\n\r\n")
    assert load(saved) == load(FILE)


def test_variables_can_only_take_away_from_the_file(load, monkeypatch):
    monkeypatch.setenv("SAP_READ_ONLY", "yes")
    monkeypatch.setenv("SAP_ALLOW_FREE_SQL", "true")
    config = load(FILE)
    assert not config.system().policy.allows(Effect.WRITE)
    assert not config.system().policy.allows(Effect.SQL)
    assert config.warnings == (
        "SAP_ALLOW_FREE_SQL cannot permit more than the configuration file does.",
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("read_only", "readonly", "Did you mean read_only"),
        ("version = 1", "version = 2", "reads version 1, not 2"),
        ('"env:DEV_PASSWORD"', '"s3cr3t"', "must be a reference"),
        ("allow_writes = true", 'allow_writes = "maybe"', "DEV.allow_writes must be true or false"),
        ('"dev"', '"qas"', "There is no system QAS"),
        ("https://prd", "https://me:s3cr3t@prd", "url must be like"),
        ('user = "ME"', "", "Not set: systems.DEV.user"),
        ("systems.PRD", "systems.dev", "stands twice"),
        ("[audit]", "[audit", "cannot be read as TOML"),
    ],
)
def test_faults_in_the_file_are_named(load, old, new, message):
    with pytest.raises(errors.ConfigError, match=message) as caught:
        load(FILE.replace(old, new))
    assert "c.toml" in str(caught.value)
    assert "s3cr3t" not in str(caught.value)


def test_variables(monkeypatch):
    variables = {"URL": "http://h.invalid", "USER": "ME", "PASSWORD": " s3cr3t", "LANGUAGE": "de"}
    variables |= {
        "ALLOWED_PACKAGES": "$TMP, z*",
        "MAX_CONCURRENT": "3",
        "INSECURE": "",
        "CLIENT": "010",
    }
    for name, value in variables.items():
        monkeypatch.setenv(f"SAP_{name}", value)
    monkeypatch.setenv("ADT_MCP_AUDIT", "off")
    config = load_config()
    system = config.system()
    assert (system.language, system.client, system.max_concurrent) == ("DE", "010", 3)
    assert system.policy == Policy(allowed_packages=["$TMP", "z*"])
    assert (system.password.reveal(), config.storage.audit_file) == (" s3cr3t", None)
    assert "s3cr3t" not in repr(config)


def test_the_working_directory_is_not_searched(tmp_path, monkeypatch):
    (tmp_path / "config.toml").write_text(FILE)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(errors.ConfigError, match="Tried: "):
        load_config()


def test_storage_takes_paths_as_text(tmp_path):
    storage = Storage(state=str(tmp_path), file_roots=str(tmp_path), private_files=[str(tmp_path)])
    assert storage == Storage(state=tmp_path, file_roots=(tmp_path,), private_files=(tmp_path,))
    assert storage.journal == tmp_path / "journal"
