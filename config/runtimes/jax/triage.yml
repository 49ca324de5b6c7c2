# Config for repositories whose runtime is JAX, laid over config/defaults.yml.
triage:
  # Of two components that a title names, the earlier gets the label.
  components:
    pallas:
      labels: [pallas]
      paths: [jax/_src/pallas, jax/experimental/pallas]
      patterns:
        pallas: '\bpallas\b|\bmosaic\b'
    gpu:
      labels: [NVIDIA GPU]
      paths: [jaxlib/cuda, jax_plugins/cuda]
      patterns:
        cuda: '\b(cuda|cudnn|nvidia)\b'
    tpu:
      labels: [TPU]
      patterns:
        tpu: '\btpus?\b'
    xla:
      labels: [XLA]
      patterns:
        xla: '\bxla\b|\b(stable)?hlo\b'
