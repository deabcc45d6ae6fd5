"""Wire formats: HTTP messages, XML, exceptions and the batch envelope. No state."""
