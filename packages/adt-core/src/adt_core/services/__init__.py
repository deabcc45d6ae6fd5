"""Workflows over the executor. The client exposes them as `sap.objects`, `sap.search`, ..."""
