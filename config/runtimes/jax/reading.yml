reading:
  neighbours: [jaxlib, numpy, flax]
  release: '[01]\.\d\d?'

  labels:
    Description: description
    System info: environment
    # jax.print_environment_info()
    jaxlib: other
    numpy: other
    device info: gpu
    process_count: other

  harmless:
    - 'Unable to initialize backend .(rocm|tpu)|No GPU/TPU found'

  install_signs:
    - 'No module named .jax(lib)?.\s*$|jaxlib (is )?version .*(requires version|is newer than)'
    - 'CUDA-enabled jaxlib is not installed|Unable to initialize backend .cuda'

  gpu_in_log: ['StreamExecutor device \(\d\): ([^,]{2,60})']
  cudnn_in_log: ['Loaded runtime CuDNN library: (\d\.\d\d?)', 'Loaded cuDNN version (\d{4,5})\b']

  usual_imports:
    jnp: import jax.numpy as jnp
    lax: from jax import lax
    jit: from jax import jit
    vmap: from jax import vmap
    grad: from jax import grad

  source_folders:
    jax/_src/: jax/_src/
    jax/experimental/: jax/experimental/
    jaxlib/: jaxlib/
