"""Objects that are XML documents. Each version is kept as the JSON text of its values."""
