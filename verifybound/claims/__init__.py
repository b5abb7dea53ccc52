"""Public functions on claims: loading them and checking them at a point."""
