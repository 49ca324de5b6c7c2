"""A device that is written outside the runtime."""
