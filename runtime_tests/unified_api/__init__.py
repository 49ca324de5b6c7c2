"""The C API that both traces and executes."""
