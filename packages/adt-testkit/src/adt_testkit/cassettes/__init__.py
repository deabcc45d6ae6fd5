"""Recording ADT traffic, and playing it back without SAP."""
