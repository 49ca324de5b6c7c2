reading:
  problems:
    - id: jaxlib-mismatch
      signs: ['jaxlib (is )?version .*(this version of jax requires|is newer than and incompatible with jax)']
      advice: >-
        `jax` and `jaxlib` come from different releases. `pip install --upgrade jax jaxlib` installs a matching pair.

    - id: missing-cuda-library
      signs: ['CUDA-enabled jaxlib is not installed']
      complaint: ['(not|n.t|cannot) (\w+ )?(detect|find|see|us|recogni)\w* .{0,20}GPU|GPU .{0,20}not |falls? back']
      os: [linux, wsl]
      override_key: cuda_comment
      advice: >-
        This JAX has no CUDA plugin, so it uses the CPU. Install the CUDA extra as
        [the installation guide](https://docs.jax.dev/en/latest/installation.html) shows.

    - id: cuda-mismatch
      signs: ['Loaded runtime CuDNN library: [\d.]+ but source was compiled with']
      override_key: cuda_comment
      advice: >-
        The cuDNN that gets loaded is not one that this build can use. If pip installed CUDA for JAX, unset
        `LD_LIBRARY_PATH` so that another copy cannot come first.
