"""The sample's objects without source."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from adt_testkit.simulator.api import Simulator

_PACKAGE = "$ORDER_DDIC"


def load_documents(simulator: "Simulator") -> None:
    """Add them, in a package of their own."""
    simulator.add_package(_PACKAGE, description="Types and texts of orders")
    statuses = {"N": "New", "S": "Shipped", "C": "Cancelled"}
    simulator.add_document(
        "DOMA", "ZORDER_STATUS", _PACKAGE, description="Order status",
        data_type="CHAR", length=1, output_length=1,
        fixed_values=[{"low": low, "text": text} for low, text in statuses.items()],
    )  # fmt: skip
    simulator.add_document(
        "DTEL", "ZORDER_STATE", _PACKAGE, description="Status of an order",
        type_name="ZORDER_STATUS", short_label="Status", medium_label="Order status",
    )  # fmt: skip
    simulator.add_document(
        "TTYP", "ZORDER_TAB", _PACKAGE, description="Sales orders",
        type_kind="dictionaryType", type_name="ZORDERS", data_type="STRU",
    )  # fmt: skip
    advice = "The order has left the warehouse.\nCreate a return in place of a cancellation."
    simulator.add_document(
        "MSAG", "ZORDER_MSG", _PACKAGE, description="Messages about orders",
        messages=[
            {"number": "001", "text": "Order &1 does not exist"},
            {"number": "002", "text": "Order &1 is shipped", "self_explanatory": False,
             "long_text": advice},
        ],
    )  # fmt: skip
    simulator.add_document("TRAN", "ZORDER_LIST", _PACKAGE, description="Orders of a customer")
    simulator.set_text_elements("PROG", "ZORDER_REPORT", "@MaxLength:20\n001=Orders")
