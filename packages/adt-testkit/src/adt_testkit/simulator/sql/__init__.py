"""Table data, and the ABAP SQL that reads it."""
