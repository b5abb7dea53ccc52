"""Finished results as text, JSON, tables and plots."""
