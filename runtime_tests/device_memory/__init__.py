"""Handles on memory that the caller owns, and copies between devices."""
