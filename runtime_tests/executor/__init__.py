"""Eager ops on sync and async executors."""
