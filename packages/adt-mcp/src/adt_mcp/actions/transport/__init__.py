"""SAPTransport."""
