"""Issue text to Report. No I/O."""
