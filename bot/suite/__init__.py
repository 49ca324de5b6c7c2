"""Runs `runtime_tests/` and stored crashes in sandboxes."""
