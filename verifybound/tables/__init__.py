"""Certified tables: users' rows, specs, columns and the building of cells."""
