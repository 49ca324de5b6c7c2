running:
  control: |
    import jax.numpy as jnp
    square = jnp.array([[1.0, 2.0], [3.0, 4.0]])
    assert (square @ square).flatten().tolist() == [7, 10, 15, 22]

  gpu_control: |
    import jax.numpy as jnp
    square = jnp.array([[1.0, 2.0], [3.0, 4.0]])
    product = square @ square
    assert {device.platform for device in product.devices()} == {"gpu"}, "JAX computes on the CPU"
    assert product.flatten().tolist() == [7, 10, 15, 22]

  gpu_memory: __import__("jax").devices()[0].memory_stats()["bytes_in_use"]

  gpu_variables:
    JAX_PLATFORMS: cuda,cpu  # a plugin that fails is then an error, and no reason to use the CPU
    XLA_PYTHON_CLIENT_PREALLOCATE: "false"  # or the first of two trials side by side would take most of the memory

  needs:
    gpu:
      - (?i)Unknown backend:? '?(gpu|cuda|rocm)
      - (?i)Unable to initialize backend '(cuda|rocm)|Backend '(gpu|cuda|rocm)' is not in the list
      - Only interpret mode is supported on CPU backend

  gpu_evidence:
    - (?m)^[^#\n]*\b(devices\(\s*|backend\s*=\s*)["'](gpu|cuda)
    - CUDA_ERROR_(ILLEGAL|LAUNCH|MISALIGNED)|CU(DNN|BLAS)_STATUS_(?!SUCCESS)

  limit_errors:
    - creation via pthread_create\(\) failed

  noise:
    - All log messages before absl::InitializeLog\(\)
    - No GPU/TPU found, falling back to CPU
    - An NVIDIA GPU may be present on this machine

  message_noise:
    - '\n-{20}\nFor simplicity, JAX has removed its internal frames[^\n]*'
