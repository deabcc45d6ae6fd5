"""RAP as text: behaviour definitions, their handlers, and the sources of a new service."""
