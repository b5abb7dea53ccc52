"""Public accounting functions: they read numbers and call the trusted core."""
