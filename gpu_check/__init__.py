"""What `script/gpu-check` runs."""
