"""File systems and their plugins."""
