running:
  packages:
    cpu: [jax]
    gpu: ["jax[cuda12]"]
    oldest: "0.4.30"
    allowed:
      chex: chex
      einops: einops
      equinox: equinox
      flax: flax
      optax: optax
      psutil: psutil
      pytest: pytest
