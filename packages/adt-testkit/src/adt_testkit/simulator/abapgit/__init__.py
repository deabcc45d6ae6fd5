"""Loading a folder in abapGit's format."""

from adt_testkit.simulator.abapgit.loader import LoadReport, load

__all__ = ["LoadReport", "load"]
