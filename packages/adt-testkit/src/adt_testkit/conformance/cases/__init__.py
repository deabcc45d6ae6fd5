"""One module per feature. Every module here is loaded, and declares its cases with `@case`."""
