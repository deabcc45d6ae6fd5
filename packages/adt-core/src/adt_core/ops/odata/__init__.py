"""OData services: their URLs, their metadata, and requests that only read."""
