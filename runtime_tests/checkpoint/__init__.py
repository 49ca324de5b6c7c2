"""The checkpoint reader."""
