"""The variables of other products, and the settings that overrule what SAP says."""

import json

import pytest

from adt_core import errors, load_config
from adt_core.ops.system import product_of

ENTITY = "define table entity ZNEW { key id : abap.int4; }"


@pytest.fixture
def load(monkeypatch):
    def with_variables(path=None, **variables):
        logon = {"SAP_URL": "https://sap.invalid", "SAP_USER": "ME", "SAP_PASSWORD": "secret"}
        for name, value in (({} if path else logon) | variables).items():
            monkeypatch.setenv(name, value)
        return load_config(path)

    return with_variables


def test_their_variables_are_taken(load):
    config = load(
        ARC1_MAX_CONCURRENT="3",
        ARC1_CACHE="None",
        SAP_ADT_MCP_CACHE_TTL_MS="1500",
        SAP_ADT_MCP_AUDIT="off",
        SAP_SYSTEM_TYPE="BTP",
        SAP_ABAP_RELEASE="7.58",
        SAP_FEATURE_ABAPGIT="off",
        SAP_FEATURE_FLP="off",
        SAP_FEATURE_HANA="on",
        SAP_FEATURE_RAP="auto",
    )
    system = config.system()
    assert (system.max_concurrent, system.cache, system.cache_ttl) == (3, False, 1.5)
    assert (system.system_type, system.abap_release) == ("btp", "758")
    assert (system.features_on, system.features_off) == (("hana",), ("abapGit", "flp"))
    assert system.policy.deny_actions == ("SAPManage.flp_*",)
    assert (config.storage.audit_file, config.warnings) == (None, ())
    assert load(SAP_MAX_CONCURRENT="5").system().max_concurrent == 5


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("ARC1_MAX_CONCURRENT", "many", "ARC1_MAX_CONCURRENT must be a whole number"),
        ("ARC1_CACHE", "off", "ARC1_CACHE must be one of"),
        ("SAP_FEATURE_GCTS", "false", "SAP_FEATURE_GCTS must be one of auto, on, off"),
        ("SAP_FEATURES_OFF", "git", "features_off take hana"),
        ("SAP_SYSTEM_TYPE", "ecc", "system_type must be"),
        ("SAP_ABAP_RELEASE", "2023", "abap_release must be"),
        ("SAP_DENY_ACTIONS", "./missing.json", "cannot be read"),
    ],
)
def test_a_wrong_value_is_named(load, name, value, said):
    with pytest.raises(errors.ConfigError, match=said):
        load(**{name: value})


def test_what_has_no_effect_is_said_without_its_value(load):
    names = ["ARC1_CACHE_WARMUP", "ARC1_DCR_SIGNING_SECRET", "SAP_FEATURE_X", "SAP_PP_STRICT"]
    warnings = load(**dict.fromkeys(names, "hidden"), SAP_DEV_PASSWORD="x", ARC1_UI=" ").warnings
    assert [warning.split()[0] for warning in warnings] == names
    assert "action=warmup" in warnings[0]
    assert "hidden" not in "".join(warnings)


def test_beside_a_file_only_what_takes_away_counts(load, tmp_path):
    file = tmp_path / "config.toml"
    file.write_text('[systems.A]\nurl="https://a.invalid"\nuser="U"\npassword="env:P"', "utf-8")
    config = load(file, ARC1_MAX_CONCURRENT="3", SAP_FEATURE_TRANSPORT="off")
    assert config.system().max_concurrent == 8
    assert config.system().policy.denies("SAPTransport.list")
    assert "not ARC1_MAX_CONCURRENT" in config.warnings[0]


def test_denied_actions_can_stand_in_a_file(load, tmp_path):
    file = tmp_path / "deny.json"
    file.write_bytes(b'\xef\xbb\xbf[\r\n "SAPWrite.delete",\r\n "SAPGit"\r\n]\r\n')
    policy = load(SAP_DENY_ACTIONS=str(file)).system().policy
    assert policy.deny_actions == ("SAPWrite.delete", "SAPGit")
    file.write_text('{"deny": ["SAPGit"]}', "utf-8")
    with pytest.raises(errors.ConfigError, match="must hold a list"):
        load()


async def test_without_the_cache_nothing_is_reused_and_writes_still_merge(connect, sim):
    sap, order = connect(cache=False), ("CLAS", "ZCL_ORDER")
    for _ in range(2):
        source, found = await sap.objects.read(*order), await sap.search.objects("Z*")
    assert (source.from_cache, found.age) == (False, None)
    assert (await sap.context.cache_stats()).sources == 0
    sim.as_user("COLLEAGUE").edit(*order, lambda text: text.replace("five", "six"))
    await sap.objects.update(*order, source.text + "\n* ours")
    assert sim.source(*order) == source.text.replace("five", "six") + "\n* ours"


async def test_the_release_and_the_type_overrule_sap(connect):
    plain = await connect().system.info()
    assert (plain.product, plain.support_package) == ("ABAP Platform 2025", "0002")
    assert plain.has_abap_cloud
    old = connect(abap_release="754")
    assert (await old.system.info()).has_abap_cloud is False
    assert (await connect().objects.create("DDLS", "ZNEW", ENTITY, dry_run=True)).ok
    with pytest.raises(errors.CheckFailed, match="757"):
        await old.objects.create("DDLS", "ZNEW", ENTITY, dry_run=True)
    assert (await connect(system_type="btp").admin.probe()).is_cloud


async def test_lint_follows_the_settings(connect):
    from adt_core._lint import presets

    async def preset(**settings):
        found = await presets.detect(connect(**settings).lint._ctx)  # noqa: SLF001
        return found.name, found.abap_version

    assert await preset(system_type="btp") == ("cloud", "Cloud")
    assert await preset(abap_release="750") == ("onprem", "v750")
    assert await preset() == ("onprem", "v816")


async def test_a_feature_that_is_set_is_not_asked_for(connect, sim):
    sap = connect(features_off="GCTS", features_on="amdp")
    found = (await sap.admin.probe()).features
    assert [(found[x].available, found[x].mode) for x in ("gcts", "amdp", "rap")] == [
        (False, "off"),
        (True, "on"),
        (True, "auto"),
    ]
    assert (await sap.git.repositories()).backends == ("abapgit",)
    with pytest.raises(errors.Unsupported, match="features_off"):
        await sap.git.whoami()
    assert not [r.path for r in sim.requests if "cts_abapvcs" in r.path or "amdp" in r.path]


@pytest.mark.parametrize(
    ("system", "product"),
    [
        ("s4-758", "ABAP Platform 2023"),
        ("abap-816", "ABAP Platform 2025"),
        ("ecc-750-sp31", "ECC"),
        ("nw-750-sp02", "NetWeaver"),
    ],
)
def test_the_product_of_recorded_systems(captures, system, product):
    listed = json.loads((captures / "probe" / system / "meta.json").read_bytes())["products"]
    assert product_of({each["name"]: each["release"] for each in listed}) == product


def test_the_product_of_other_systems():
    assert product_of({"S4CORE": "107", "S4FND": "107"}) == "S/4HANA 2022"
    assert product_of({"S4CORE": "110"}) == "S/4HANA (S4CORE 110)"
    assert product_of({}) is None
