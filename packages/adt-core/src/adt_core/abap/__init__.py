"""ABAP as text: statements, outlines, edits and merges. Nothing here does I/O."""
