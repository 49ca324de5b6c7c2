"""Runs a command in bubblewrap, under seccomp and caps. It knows nothing of runtimes."""
