running:
  packages:
    cpu: [jax]
    gpu: ["jax[cuda12]"]
    oldest: "0.4.30"

  control: |
    import jax.numpy as jnp
    square = jnp.array([[1.0, 2.0], [3.0, 4.0]])
    assert (square @ square).flatten().tolist() == [7, 10, 15, 22]

  after_fork: import numpy; numpy.random.seed()

  needs:
    gpu:
      - (?i)Unknown backend:? '?(gpu|cuda)

  gpu_evidence:
    - (?m)^[^#\n]*\bdevices\(\s*["'](gpu|cuda)
    - CUDA_ERROR_(ILLEGAL|LAUNCH|MISALIGNED)

  stacks:
    namespaces: ["xla::", "jax::"]
    source_roots: [jaxlib]
    ignore:
      - '^(absl|Eigen|nanobind|tsl::internal)::'
