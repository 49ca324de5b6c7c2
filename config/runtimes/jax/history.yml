running:
  history:
    commit: import jax.version; print(jax.version._git_hash)
    compare: https://github.com/jax-ml/jax/compare/{before}...{after}
    most_nightlies: 6
