"""One module for each runtime, with the functions of `support.harness.Runtime`."""
