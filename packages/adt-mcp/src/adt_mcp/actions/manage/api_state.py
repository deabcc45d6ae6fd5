"""SAPManage: releasing an object as an API."""

import json

from adt_core import Effect
from adt_core.errors import InvalidInput
from adt_core.objects.refs import locate
from adt_mcp import tools
from adt_mcp.declare import Call, InSet, action, arg
from adt_mcp.render import filled
from adt_mcp.reply import Reply


@action(
    tools.MANAGE,
    "set_api_state",
    needs=Effect.WRITE,
    example={"objectType": "CLAS", "name": "ZCL_ORDER", "apiState": "RELEASED"},
    destructive=True,
    listed="Of name",
)
class SetApiState(InSet):
    """Release an object as an API, or take that back.

    It is in force at once, and reviewed as destructive. SAPWrite undo takes it back, where SAP
    allows that. SAPRead type=API_STATE shows the contracts that an object has.
    """

    name: str | None = arg("", default=None, aliases=("objectName",), more="This or objectUri.")
    object_type: str | None = arg("", default=None, more="Found by search if left out.")
    object_uri: str | None = arg("", default=None, more="In place of objectType and name.")
    api_state: str = arg(
        "Default RELEASED.", default="RELEASED", more="Or NOT_RELEASED, or another that SAP offers."
    )
    contract: str = arg("Default C1.", default="C1", more="C0 to C4.")
    use_in_cloud: bool | None = arg(
        "", default=None, hidden=True, more="By default as it is, or as SAP proposes."
    )
    use_in_key_user_apps: bool | None = arg("", default=None, hidden=True, more="The same.")
    transport: str | None = arg("", default=None, more="Needed outside local packages.")
    dry_run: bool = arg("", default=False, hidden=True, more="Only have SAP validate it.")
    change_set: str | None = arg("", default=None, hidden=True, more="A name that groups changes.")

    async def run(self, call: Call) -> Reply:
        ref = locate(self.object_uri.strip()).ref if self.object_uri and not self.name else None
        if not (ref or self.name):
            raise InvalidInput("set_api_state needs name, or the objectUri of an object.")
        result = await call.sap.documents.set_api_state(
            ref or self.object_type,
            self.name,
            state=self.api_state,
            contract=self.contract,
            use_in_cloud=self.use_in_cloud,
            use_in_key_user_apps=self.use_in_key_user_apps,
            transport=self.transport,
            dry_run=self.dry_run,
        )
        (part,) = result.parts
        data = {
            "type": result.ref.type.name,
            "name": result.ref.name,
            "contract": self.contract.strip().upper(),
            **json.loads(part.after),
            "changed": result.written and part.is_changed,
            **filled(
                before=json.loads(part.before) if part.is_changed else None,
                dryRun=result.dry_run,
                transport=result.transport,
                journalId=result.journal_id,
                problem=result.problem,
                notes=list(result.notes),
            ),
        }
        return Reply.json(data, ok=result.ok, data=result)
