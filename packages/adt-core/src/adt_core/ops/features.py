"""Asking whether a system has an optional service, and starting a background job."""

from urllib.parse import quote

from attrs import frozen

from adt_core.objects.refs import ADT, ObjectRef
from adt_core.wire.http import get, post
from adt_core.wire.operation import Effect, Operation, no_content


@frozen
class Endpoint:
    """An optional service. `listed` is how discovery names it, if not by `path`."""

    path: str
    listed: str = ""


ENDPOINTS = {
    "abapGit": Endpoint(f"{ADT}/abapgit/repos"),
    "gcts": Endpoint("/sap/bc/cts_abapvcs/system"),
    "rap": Endpoint(f"{ADT}/bo/behaviordefinitions"),
    "amdp": Endpoint(f"{ADT}/amdp/debugger", f"{ADT}/amdp/debugger/main"),
    "ui5": Endpoint(f"{ADT}/filestore/ui5-bsp/objects"),
    "transport": Endpoint(f"{ADT}/cts/transportrequests"),
    "ui5repo": Endpoint("/sap/opu/odata/UI5/ABAP_REPOSITORY_SRV/"),
    "flp": Endpoint("/sap/opu/odata/UI2/PAGE_BUILDER_CUST/"),
}


def probe(endpoint: Endpoint) -> Operation[None]:
    """Ask whether an endpoint exists. Only the status of the reply matters."""
    return Operation(get(endpoint.path), no_content, Effect.READ)


def start_job(program: ObjectRef) -> Operation[None]:
    """Start a program as a job. It takes no variant, since SAP would silently ignore one."""
    request = post(f"{ADT}/programs/programrun/job/{quote(program.name, safe='')}", once=True)
    return Operation(request, no_content, Effect.EXECUTE)
