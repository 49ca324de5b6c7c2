"""Tests that reach the runtime only through an adapter, and so run on any."""
