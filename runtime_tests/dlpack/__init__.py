"""Tensors lent to and borrowed from other libraries."""
