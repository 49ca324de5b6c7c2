"""Tensors in host memory."""
