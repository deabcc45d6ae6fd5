"""An async SDK for SAP's ABAP Development Tools REST API."""
