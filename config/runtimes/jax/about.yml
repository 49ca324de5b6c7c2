title: JAX
module: jax
