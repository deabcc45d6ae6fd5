"""Reads that several features share: names, sources, packages, positions and the release."""
