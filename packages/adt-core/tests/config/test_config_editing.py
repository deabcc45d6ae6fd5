import json
import tomllib

import pytest

from adt_core import Effect, load_config
from adt_core.config.editing import ConfigFile, Profile
from adt_core.config.importing import import_config
from adt_core.errors import ConfigError, Conflict, InvalidInput, Refused

TEXT = """\
# My landscape
version = 1

# Where I work
[systems.DEV]
url = "https://dev.example.com"  # behind the VPN
user = 'ME'
# rotated monthly
password = "env:DEV_PASSWORD"
allowed_packages = [
    "$TMP",  # scratch
    "ZOLD",
]

# Careful!
[systems.PRD]
url = "https://prd.example.com"
user = "ME"
password = "env:PRD_PASSWORD"

# The log
[audit]
enabled = true
"""
NEW = Profile({"url": "https://qas.example.com", "user": "ME"}, {"password": "s3cret"})


@pytest.fixture
def file(tmp_path):
    (tmp_path / "config.toml").write_text(TEXT)
    return ConfigFile(tmp_path / "config.toml")


@pytest.fixture
def stored(tmp_path):
    folder = tmp_path / "home" / "state" / "secrets"
    return lambda: sorted(json.loads(path.read_text())["value"] for path in folder.glob("*.json"))


@pytest.mark.parametrize(("start", "end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_a_change_touches_only_its_own_lines(file, start, end):
    file.path.write_bytes((start + TEXT.replace("\n", end)).encode())
    settings = {"user": "YOU", "allow_writes": True, "allowed_packages": ["$TMP", "Z*"]}
    file.update("dev", Profile(settings), is_default=True)
    expected = (
        TEXT.replace("version = 1\n", 'version = 1\ndefault_system = "DEV"\n')
        .replace("'ME'", "'YOU'")
        .replace('"ZOLD",\n]\n', '"Z*",\n]\nallow_writes = true\n')
    )
    assert file.path.read_bytes() == (start + expected.replace("\n", end)).encode()


def test_removing_keeps_the_comments(file):
    file.remove("DEV")
    inner = "# url (removed)  # behind the VPN\n# rotated monthly\n"
    inner += '    # "$TMP" (removed)  # scratch\n\n'
    assert file.path.read_text() == (
        TEXT[: TEXT.index("[systems.DEV]")] + inner + TEXT[TEXT.index("# Careful!") :]
    )
    file.remove("PRD")
    assert "# The log\n[audit]" in file.path.read_text()
    assert load_config(file.path, may_be_empty=True).systems == {}
    with pytest.raises(ConfigError, match="names no system"):
        load_config(file.path)
    file.add({"QAS": NEW})
    assert list(load_config(file.path).systems) == ["QAS"]


LOGON = 'url = "https://a.example.com"', 'user = "ME"', 'password = "env:P"'
LINES, INLINE = "\n".join(LOGON), "{" + ", ".join(LOGON) + "}"


@pytest.mark.parametrize(
    "text",
    [
        f"[Systems.dev]\n{LINES.replace('user', 'USER')}",
        f"[systems]\nDEV = {INLINE}\n",
        f"systems = {{DEV = {INLINE}}}\n",
        "".join(f"systems.DEV.{line}\n" for line in LOGON),
        "[systems]\n" + "".join(f"DEV.{line}\n" for line in LOGON),
        f'[systems.X]\n{LINES}\n[audit]\nenabled = true\n[ systems . "DEV" ] # here\n{LINES}\n\n',
    ],
)
def test_every_way_to_write_a_table_can_be_edited(file, text):
    file.path.write_text(text)
    others = set(file.entries()) - {"DEV"}
    file.add({"QAS": NEW})
    file.update("DEV", Profile({"user": "YOU", "client": "200"}))
    system = load_config(file.path).system("DEV")
    assert (system.user, system.client) == ("YOU", "200")
    file.update("DEV", Profile(), new_name="S4")
    assert load_config(file.path).system("S4").client == "200"
    file.remove("S4")
    assert set(load_config(file.path).systems) == {"QAS", *others}


@pytest.mark.parametrize("user", ["O'NEIL", 'A"\\B', "A\nread_only = false", "Ä # b"])
def test_text_stays_text(file, user):
    for name in ("DEV", "PRD"):
        file.update(name, Profile({"user": user}))
        assert load_config(file.path).system(name).user == user


def test_a_link_stays_a_link_and_the_mode_stays(file, tmp_path):
    file.path.chmod(0o640)
    (link := tmp_path / "link.toml").symlink_to(file.path)
    ConfigFile(link).add({"QAS": NEW})
    assert link.is_symlink()
    assert (list(file.entries()), file.path.stat().st_mode & 0o777) == (
        ["DEV", "PRD", "QAS"],
        0o640,
    )


def test_the_first_file_and_its_secrets(tmp_path, stored):
    file = ConfigFile(tmp_path / "new" / "config.toml")
    file.add({"qas": NEW})
    assert "s3cret" not in file.path.read_text()
    assert load_config(file.path).system().password.reveal() == "s3cret"
    file.update("QAS", Profile(secrets={"password": "newer"}))
    file.add({"DEV": NEW})
    assert (stored(), load_config(file.path).system().name) == (["newer", "s3cret"], "QAS")
    file.remove("QAS")
    assert (stored(), list(load_config(file.path).systems)) == (["s3cret"], ["DEV"])


def test_no_system_takes_the_place_of_a_removed_default(file):
    file.update("DEV", Profile(), is_default=True)
    file.remove("DEV")
    for change in (lambda: None, lambda: file.add({"QAS": NEW}), lambda: file.remove("QAS")):
        change()
        with pytest.raises(ConfigError, match="Name a system"):
            load_config(file.path).system()
    file.update("PRD", Profile(), is_default=True)
    assert load_config(file.path).system().name == "PRD"


def test_a_comment_outlasts_its_key_or_item(file):
    file.path.write_text(
        text := TEXT.replace("'ME'\n", "'M#E'\nclient = '200' # rotated monthly\n")
    )
    file.update("DEV", Profile({"client": None, "allowed_packages": ["ZOLD"]}))
    assert file.path.read_text() == text.replace(
        "client = '200' #", "# client (removed)  #"
    ).replace('"$TMP",  #', '# "$TMP" (removed)  #')


def test_renaming_changes_the_name_wherever_it_means_the_system(file):
    text = 'default_system = "{}"  # DEV\n' + TEXT.replace("systems.DEV", "systems.{}")
    text += '[callers.dev.systems.{}]\nuser = "DEV"\npassword = "env:A"\n'
    file.path.write_text(text.format("dev", "DEV", "'dev'"))
    with pytest.raises(Conflict, match="PRD already"):
        file.update("DEV", Profile(), new_name="prd")
    file.update("DEV", Profile(), new_name="s4.100")
    assert file.path.read_text() == text.format("S4.100", '"S4.100"', '"S4.100"')


@pytest.mark.parametrize(
    ("name", "settings", "cause"),
    [
        ("QAS", {"url": "dev.example.com"}, "url must be like"),
        ("QAS", {"alow_writes": True}, "Did you mean allow_writes"),
        ("dev", {}, "already"),
        ("a]\n[b", {}, "name has"),
    ],
)
def test_a_faulty_change_leaves_nothing(file, stored, name, settings, cause):
    with pytest.raises((ConfigError, Conflict, InvalidInput), match=cause):
        file.add({name: Profile({**NEW.settings, **settings}, NEW.secrets)})
    assert (file.path.read_text(), stored()) == (TEXT, [])


def test_a_hand_edit_is_never_overwritten(file):
    seen = file.entries()
    file.path.write_text(by_hand := TEXT.replace("'ME'", "'HAND'"))
    with pytest.raises(Conflict, match="DEV was changed in the file"):
        file.update("DEV", Profile({"user": "YOU"}), revision=seen["DEV"].revision)
    file.update("PRD", Profile({"client": "300"}), revision=seen["PRD"].revision)
    assert "'HAND'" in file.path.read_text()

    racing = ConfigFile(file.path, check=lambda _config: file.path.write_text(by_hand))
    with pytest.raises(Conflict, match="just now"):
        racing.remove("DEV")
    assert file.path.read_text() == by_hand


@pytest.mark.parametrize(
    "change",
    [
        {"url": "https://other.example.com"},
        {"url": "http://dev.example.com"},
        {"proxy": "http://proxy.example.com"},
        {"ca_file": "other.pem"},
        {"insecure": True},
    ],
)
def test_a_secret_follows_no_new_route(file, change):
    with pytest.raises(InvalidInput, match="enter password again"):
        file.update("DEV", Profile(change))
    file.update("DEV", Profile(change, {"password": "again"}))
    assert load_config(file.path).system("DEV").password.reveal() == "again"


def test_a_callers_secret_follows_no_new_url(file):
    file.path.write_text(TEXT + '[callers.ann.systems.dev]\nuser = "ANN"\npassword = "env:A"\n')
    with pytest.raises(InvalidInput, match="Caller ann"):
        file.update("DEV", NEW)


def take_over(file, document, **options):
    source = file.path.with_name("source.json")
    source.write_text(json.dumps(document, indent=1), "utf-8-sig", newline="\r\n")
    return import_config(source, file, **options)


HOST = {"host": "https://a.example.com", "client": 1, "user": "ME", "password": "keyring:plain"}
BASIC = {"url": "https://a.example.com", "username": "ME", "password": "env:plain"}


def test_import_of_a_config_json(tmp_path, stored):
    file = ConfigFile(tmp_path / "config.toml")
    systems = {
        "qas": HOST | {"password": "env:Q", "readOnly": True},
        "dev": HOST | {"rejectUnauthorized": False, "timeoutMs": 45000, "colour": "red"},
    }
    document = {"defaultSystem": "dev", "systems": systems, "panel": {"enabled": True}}
    planned = take_over(file, document, dry_run=True)
    assert (file.path.exists(), stored()) == (False, [])
    report = take_over(file, document)
    assert report == planned
    assert "plain" not in file.path.read_text() + repr(report)
    assert (report.notes, report.systems[1].notes[-1]) == (
        ("Not taken over: panel.",),
        "Not taken over: colour.",
    )
    dev, qas = (load_config(file.path).system(name) for name in (None, "QAS"))
    assert (dev.name, dev.client, dev.insecure, dev.timeout) == ("DEV", "001", True, 45)
    assert (dev.password.reveal(), qas.password.origin) == ("keyring:plain", "env:Q")
    assert (dev.policy.allows(Effect.WRITE), qas.policy.read_only) == (True, True)


def test_import_of_a_systems_json(file, tmp_path):
    (tmp_path / "c.txt").touch()
    cookie = {"url": "https://a.example.com", "auth": "cookie"}
    document = {
        "dev": BASIC,
        "my basic": BASIC | {"allow_write": True, "allow_debug": True},
        "file": cookie | {"cookie_file": "c.txt"},
        "text": cookie | {"cookie_string": "a=b", "cookie_file": "c.txt"},
        "elsewhere": cookie | {"cookie_file": "C:\\cookies\\c.txt"},
        "renewed": BASIC | cookie,
        "broken": {"url": "https://a.example.com"},
    }
    report = take_over(file, document)
    assert [s.outcome for s in report.systems] == ["exists", *["added"] * 5, "failed"]
    assert file.path.read_text().startswith(TEXT)
    config = load_config(file.path)
    basic = config.system("MY_BASIC")
    assert (basic.client, basic.password.reveal()) == ("001", "env:plain")
    assert basic.policy.allowed_packages == ("Z*", "$TMP")
    assert basic.policy.denies("SAPWrite.delete")
    assert [e.name for e in Effect if basic.policy.allows(e)] == ["READ", "WRITE", "DEBUG"]
    assert config.system("FILE").cookie_file == tmp_path / "c.txt"
    assert config.system("TEXT").cookie_string.reveal() == "a=b"
    assert [config.system(name).sso for name in ("ELSEWHERE", "RENEWED")] == ["visible", "headless"]


@pytest.mark.parametrize(
    "document",
    [
        {"readOnly": True, "systems": {"X": HOST | {"readOnly": False}}},
        {"systems": {"X": HOST | {"readOnly": "true"}}},
        {"systems": {"X": HOST | {"readonly": True}}},
        {"X": BASIC},
        {"X": BASIC | {"allow_write": "false"}},
        {"X": BASIC | {"allow_write": True, "write_objects": []}},
        {"X": BASIC | {"allow_write": True, "write_packages": ["Z?", " Z*", "Y,Z*"]}},
        {"X": BASIC | {"allow_write": True, "write_packages": "Y*"}},
        {"X": BASIC | {"allow_write": True, "Write_Packages": ["Y*"]}},
    ],
)
def test_import_never_widens_rights(file, document):
    (result,) = take_over(file, document).systems
    system = load_config(file.path).systems.get("X")
    assert bool(system) == (result.outcome == "added")
    if system and system.policy.allows(Effect.WRITE):
        with pytest.raises(Refused):
            system.policy.check_package("ZAPP", "it")
    assert tomllib.loads(file.path.read_text()).get("default_system") is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [('{"a": 1,\n}', "not JSON: .* line"), ("[]", "one JSON object"), ('{"a": {}}', "no system")],
)
def test_import_names_the_cause(file, tmp_path, text, cause):
    (tmp_path / "s.json").write_text(text)
    with pytest.raises(ConfigError, match=cause):
        import_config(tmp_path / "s.json", file)
