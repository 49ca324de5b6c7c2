judging:
  wrappers: [jit, pjit, grad, vmap, pmap, array, asarray]
  references: [unjitted, nojit, torch]
  subjects: [jax, jnp, lax, vmap]

  stock_wording:
    - 'For simplicity, JAX has removed its internal frames.*|See https://\S+|The error occurred while tracing .*'
    - 'Please (file|report) (a|this) bug.*'

  internal_errors:
    - 'RET_CHECK failure \((?P<place>[\w./-]+):\d+\)'

  removed_api:
    - 'was (deprecated|removed) in JAX v?\d'

  gpu_in_use:
    - 'CudaDevice\(id=|\bcuda\(id='

  switches:
    jit:
      title: jit
      path: jax/_src/compiler.py
      when: ['\bp?jit\b']
      before: |
        import jax
        jax.config.update("jax_disable_jit", True)
