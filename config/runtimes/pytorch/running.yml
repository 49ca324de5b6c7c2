running:
  packages:
    cpu: [torch]
    companions: [numpy]
    oldest: "2.0"

  control: |
    import torch
    square = torch.tensor([[1.0, 2.0], [3.0, 4.0]])
    assert (square @ square).flatten().tolist() == [7, 10, 15, 22]

  after_fork: import numpy, torch; numpy.random.seed(); torch.seed()

  needs:
    gpu:
      - Torch not compiled with CUDA enabled
      - Found no NVIDIA driver|No CUDA GPUs are available

  gpu_evidence:
    - (?m)^[^#\n]*(\.cuda\(|["']cuda(:\d)?["'])
    - 'CUDA error: '

  stacks:
    namespaces: ["at::native::"]
    source_roots: [aten, c10, torch]
    ignore:
      - '^(c10|pybind11)::'
      - '^at::(TensorIterator\w*|internal|vec)::'
