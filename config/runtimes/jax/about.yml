title: JAX
module: jax
repository: jax-ml/jax
