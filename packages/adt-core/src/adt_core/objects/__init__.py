"""Object types, references and their URIs. Pure."""
