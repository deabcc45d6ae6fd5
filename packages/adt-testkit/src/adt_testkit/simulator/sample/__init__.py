"""A small order application. Each source is the file `<name>.<type>[.<include>].txt` here."""

from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

from adt_testkit.simulator.sample.documents import load_documents
from adt_testkit.simulator.sample.runnable import load_runnable
from adt_testkit.simulator.sample.standard import load_standard

if TYPE_CHECKING:
    from adt_testkit.simulator.api import Simulator

# Type, name, package, function group, description.
_OBJECTS = (
    ("INTF", "ZIF_ORDER", "$TMP", None, "Sales order"),
    ("CLAS", "ZCL_ORDER", "$TMP", None, "Sales order with items"),
    ("PROG", "ZORDER_REPORT", "$TMP", None, "Orders of a customer"),
    ("INCL", "ZORDER_TOP", "$TMP", None, "Data of the order report"),
    ("FUGR", "ZORDER_API", "$TMP", None, "Order functions"),
    ("INCL", "LZORDER_APITOP", "$TMP", "ZORDER_API", "Data of the order functions"),
    ("FUNC", "Z_ORDER_PRICE", "$TMP", "ZORDER_API", "Price of one order item"),
    ("TABL", "ZORDERS", "$TMP", None, "Sales orders"),
    ("DDLS", "ZI_ORDER", "$TMP", None, "Sales order view"),
    ("CLAS", "ZCL_SHOP_PRICING", "ZSHOP", None, "Shop prices"),
    ("CLAS", "ZCL_SHOP_STOCK", "ZSHOP_STOCK", None, "Stock of an article"),
    ("CLAS", "/ACME/CL_X", "/ACME/CORE", None, "Greeting"),
)


@cache
def _text(stem: str) -> str:
    return files(__name__).joinpath(f"{stem}.txt").read_text("utf-8")


def load_sample(simulator: "Simulator") -> None:
    """Add the application's packages, objects and open transport."""
    simulator.add_package("ZSHOP", transportable=True, description="Web shop")
    simulator.add_package("ZSHOP_STOCK", "ZSHOP", transportable=True, description="Stock keeping")
    simulator.add_package("/ACME/CORE", description="Namespaced objects")
    for kind, name, package, group, description in _OBJECTS:
        stem = f"{name.strip('/').replace('/', '-')}.{kind}".lower()
        tests = {"testclasses": _text(f"{stem}.testclasses")} if name == "ZCL_ORDER" else None
        simulator.add(
            kind, name, _text(stem), package, description=description, includes=tests, group=group
        )
    load_documents(simulator)
    load_standard(simulator)
    load_runnable(simulator, _text("zdemo_run.clas"))
    simulator.add_transport("Shop: net prices", objects=[("CLAS", "ZCL_SHOP_PRICING")])
