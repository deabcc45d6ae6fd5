"""SAPRead."""
