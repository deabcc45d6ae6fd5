"""SAPWrite."""
