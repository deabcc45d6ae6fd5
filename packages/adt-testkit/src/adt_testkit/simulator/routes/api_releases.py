"""The release states of APIs. A change takes no lock, and needs no activation."""

from xml.etree import ElementTree as ET

from adt_testkit.simulator import metadata
from adt_testkit.simulator.documents.extras import ApiContract, Extras
from adt_testkit.simulator.routing import Call, Collection, route
from adt_testkit.simulator.state.repository import RepositoryObject
from adt_testkit.simulator.wire import errors
from adt_testkit.simulator.wire.errors import SapError
from adt_testkit.simulator.wire.http import Reply, vendor
from adt_testkit.simulator.wire.xml import Markup, core, document, element, prefixed, xmlns

_RELEASES = Collection("apireleases", "API Releases", ("adt/categories/apireleases", "apireleases"))
_NAMESPACE = {"xmlns:ars": "http://www.sap.com/adt/ars"}
_ARS = f"{{{_NAMESPACE['xmlns:ars']}}}"
_TYPE, _VALIDATION = vendor("apirelease.v10"), vendor("apireleasecontractvalidation")
_CLOUD, _KEY_USER = _FLAGS = "useInSAPCloudPlatform", "useInKeyUserApps"
_CHILDREN = ["status", "useConceptAsSuccessor", "successors", "successorConceptName"]
_UNRELEASED = ("NOT_RELEASED", "NOT_TO_BE_RELEASED", "NOT_TO_BE_RELEASED_STABLE", "RELEASED")
_TRANSITIONS = {
    "RELEASED": ("DEPRECATED", "NOT_RELEASED", "RELEASED"),
    "DEPRECATED": ("DEPRECATED", "RELEASED"),
}


def _subject(call: Call) -> tuple[RepositoryObject, dict[str, ApiContract]]:
    found = call.system.repository.at(call.params["uri"])
    if found is None:
        raise errors.not_found(call.params["uri"])
    usual = {"C0" if found.type.kind == "SRVD" else "C1": ApiContract("NOT_RELEASED")}
    return found, call.system.state(Extras).contracts.get(found.uri) or usual


def _visibility(contract: ApiContract) -> tuple[str, ...]:
    usual = (_CLOUD,) if contract.state in {"RELEASED", "DEPRECATED"} else ()
    return usual if contract.visibility is None else contract.visibility


@route("GET", _RELEASES.path + "/{uri}", listed=_RELEASES)
def _read(call: Call) -> Reply:
    found, contracts = _subject(call)
    released = any(each.state == "RELEASED" for each in contracts.values())
    defaults = {"ars:read": False, f"ars:{_CLOUD}Default": True, f"ars:{_KEY_USER}Default": False}
    root = element(
        "ars:apiRelease",
        _NAMESPACE,
        xmlns("adtcore"),
        element("ars:releasableObject", metadata.reference(found)),
        element("ars:behaviour", *(element(f"ars:c{n}Release", defaults) for n in "01")),
        *(_contract(name, each, found.type.code) for name, each in sorted(contracts.items())),
        element(
            "ars:apiCatalogData",
            {"ars:isAnyContractReleased": released},
            element("ars:ApiCatalogs"),
        ),
    )
    return document(root, call.negotiate(_TYPE))


@route("PUT", _RELEASES.path + "/{uri}/{contract}")
def _change(call: Call) -> Reply:
    (found, contracts), name = _subject(call), call.params["contract"].upper()
    new = _sent(call, _TYPE)
    if fault := _fault(contracts, name, new):
        raise SapError(400, "ExceptionResourceSaveFailure", fault)
    if call.system.repository.packages[found.package].transportable:
        key, number = ("APIS", f"{found.name:<36}{found.type.kind}"), call.parameter("request")
        call.system.transports.record(key, number, call.user, creating=False)
    call.system.state(Extras).contracts[found.uri] = contracts | {name: new}
    return _read(call)


@route("POST", _RELEASES.path + "/{uri}/{contract}/validationrun")
def _validate(call: Call) -> Reply:
    fault = _fault(_subject(call)[1], call.params["contract"].upper(), _sent(call, _VALIDATION))
    verdict = {"type": "E" if fault else "I", "text": fault or "Changes are valid."}
    messages = element("ars:validationMessages", element("ars:validationMessage", verdict))
    return document(element("ars:apiRelease", _NAMESPACE, messages), call.negotiate(_VALIDATION))


def _sent(call: Call, media_type: str) -> ApiContract:
    """Only one contract and the catalogs are taken, and nothing that SAP's own document adds."""
    root, tag = call.document(f"{_ARS}apiRelease", media_type), f"{call.params['contract']}Release"
    if _names(root) != [tag, "apiCatalogData"] or _names(root[0]) != _CHILDREN:
        raise errors.invalid_data("System expected another element")
    flags = tuple(flag for flag in _FLAGS if root[0].get(_ARS + flag) == "true")
    return ApiContract(root[0][0].get(f"{_ARS}state", ""), visibility=flags)


def _names(node: ET.Element) -> list[str]:
    return [child.tag.removeprefix(_ARS) for child in node]


def _fault(contracts: dict[str, ApiContract], name: str, new: ApiContract) -> str:
    old = contracts.get(name)
    if not old or new.state not in _TRANSITIONS.get(old.state, _UNRELEASED):
        return f"The state {new.state} is not possible under contract {name}"
    if (old.state, _visibility(old)) == (new.state, new.visibility):
        return "No changes were made"
    if new.state == "RELEASED" and name in {"C0", "C1"} and not new.visibility:
        return "At least one visibility must be set"
    return ""


def _contract(name: str, contract: ApiContract, code: str) -> Markup:
    successor = element("ars:successor", core(type=code, name=contract.successor))
    return element(
        f"ars:{name.lower()}Release",
        prefixed("ars", contract=name, **{x: x in _visibility(contract) for x in _FLAGS}),
        _status(contract.state),
        element("ars:successors", successor if contract.successor else None),
        element(
            "ars:stateTransitions", *map(_status, _TRANSITIONS.get(contract.state, _UNRELEASED))
        ),
    )


def _status(state: str) -> Markup:
    text = state.replace("_", " ").title()
    return element("ars:status", prefixed("ars", state=state, stateDescription=text))
