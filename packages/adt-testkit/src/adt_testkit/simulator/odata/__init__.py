"""OData services, derived from the bindings, definitions and views of the repository."""
