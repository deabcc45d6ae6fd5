"""States that are kept beside an object: its release as an API, and a toggle's position."""

import json
from urllib.parse import quote

from attrs import frozen

from adt_core.errors import UnexpectedReply
from adt_core.objects.refs import ADT, object_name, segment
from adt_core.wire import xml
from adt_core.wire.http import VENDOR, Response, get
from adt_core.wire.operation import Effect, Operation

_RELEASE_TYPES = ", ".join(
    f"{VENDOR}apirelease{version}+xml" for version in (*(f".v{n}" for n in range(11, 1, -1)), "")
)


@frozen(kw_only=True)
class ReleaseContract:
    """The state under one of the contracts C0 to C4."""

    contract: str
    state: str
    state_description: str
    use_in_cloud: bool
    use_in_key_user_apps: bool
    successors: tuple[str, ...]


@frozen(kw_only=True)
class ApiState:
    """Whether an object is a released API."""

    name: str
    type: str
    is_any_contract_released: bool
    contracts: tuple[ReleaseContract, ...]

    @property
    def usable_in_cloud(self) -> bool:
        return any(each.state == "RELEASED" and each.use_in_cloud for each in self.contracts)


def api_state(uri: str) -> Operation[ApiState]:
    request = get(f"{ADT}/apireleases/{quote(uri, safe='')}", accept=_RELEASE_TYPES)
    return Operation(request, decode_api_state, Effect.READ)


def decode_api_state(response: Response) -> ApiState:
    """Decode an object's release contracts.

    Direct children only: the same names recur under `behaviour` and `stateTransitions`.
    """
    root = xml.parse(response.body, "apiRelease")
    subject = root.child("releasableObject")
    return ApiState(
        name=subject["adtcore:name"],
        type=subject["adtcore:type"],
        is_any_contract_released=root.child("apiCatalogData")["isAnyContractReleased"] == "true",
        contracts=tuple(
            ReleaseContract(
                contract=node["contract"] or f"C{number}",
                state=node.child("status")["state"],
                state_description=node.child("status")["stateDescription"],
                use_in_cloud=node["useInSAPCloudPlatform"] == "true",
                use_in_key_user_apps=node["useInKeyUserApps"] == "true",
                successors=successors(node),
            )
            for number in range(5)
            for node in root.children(f"c{number}Release")
        ),
    )


def successors(contract: xml.Node) -> tuple[str, ...]:
    names = [node["adtcore:name"] for node in contract.children("successors/successor")]
    return tuple(filter(None, [*names, contract.text("successorConceptName").strip()]))


@frozen
class ToggleState:
    """A toggle's state in a client or for one of its users: `on`, `off` or `undefined`."""

    client: str
    state: str
    description: str = ""
    user: str = ""


@frozen(kw_only=True)
class FeatureToggle:
    """A feature toggle. `client_state` and `user_state` are those of the logon."""

    name: str
    client_state: str
    user_state: str
    states: tuple[ToggleState, ...]
    user_states: tuple[ToggleState, ...]


def feature_toggle(name: str) -> Operation[FeatureToggle]:
    path = f"{ADT}/sfw/featuretoggles/{segment(object_name(name))}/states"
    return Operation(get(path, accept=f"{VENDOR}states.v1+asjson"), decode_toggle, Effect.READ)


def decode_toggle(response: Response) -> FeatureToggle:
    try:
        data = json.loads(response.text)["STATES"]
        clients, users = (
            tuple(
                ToggleState(
                    *(row.get(key, "") for key in ("CLIENT", "STATE", "DESCRIPTION", "USER"))
                )
                for row in data[name]
            )
            for name in ("CLIENT_STATES", "USER_STATES")
        )
        return FeatureToggle(
            name=data["NAME"],
            client_state=data["CLIENT_STATE"],
            user_state=data["USER_STATE"],
            states=clients,
            user_states=users,
        )
    except (ValueError, KeyError, TypeError, AttributeError):
        raise UnexpectedReply("SAP's toggle states are not the expected JSON.") from None
