running:
  packages:
    # On Linux the index's default wheel brings several GB of CUDA libraries. docs/runtimes.md has two ways around.
    cpu: [torch]
    companions: [numpy]
    oldest: "2.0"
    allowed:
      einops: einops
      pandas: pandas
      psutil: psutil
      pytest: pytest
      scipy: scipy
      tqdm: tqdm

  control: |
    import torch
    square = torch.tensor([[1.0, 2.0], [3.0, 4.0]])
    assert (square @ square).flatten().tolist() == [7, 10, 15, 22]

  after_fork: |
    import sys, torch
    torch.seed()
    if "numpy.random" in sys.modules:  # an own build may come without NumPy
        sys.modules["numpy.random"].seed()

  needs:
    gpu:
      - (Torch|PyTorch is) not (compiled|linked) with (CUDA|XPU|support for \w+ devices)
      - Found no NVIDIA driver|No (CUDA|HIP) GPUs are available
      - Could not run '.*' with arguments from the '\w*(CUDA|MPS|XPU)' backend
      - (?i)This operator is only available for these backends.? \[(CUDA|MPS)
      - Distributed package doesn't have NCCL built in|Cannot initialize CUDA without
    file:
      - The provided filename .* does not exist
      - Dataset not found

  gpu_evidence:
    - (?m)^[^#\n]*(\.cuda\(|["'](cuda|mps|xpu)(:\d)?["'](?! if ))
    - 'CUDA error: |CU(DNN|BLAS)_STATUS_(?!SUCCESS)'

  limit_errors:
    - 'libgomp: Thread creation failed'

  noise:
    - 'UserWarning: Failed to initialize NumPy'

  message_noise:
    - '(?s)\nException raised from .*'

  stacks:
    namespaces: ["at::native::"]
    source_roots: [aten, c10, torch]
    ignore:
      - '^(c10|pybind11)::'
      - '^at::(TensorIterator\w*|TensorBase|Tensor|internal|vec|detail|_ops|parallel_for)\b'
      - '^at::native::(\w+::)?(Vectorized|DispatchStub|cpu_kernel|basic_loop|execute_op|vectorized_loop)'
      - '^(GOMP|gomp|__kmp)_'
    same_code:
      # A kernel is compiled once for each instruction set.
      - '(?<=::)(AVX2|AVX512|DEFAULT|SVE256|VSX|ZVECTOR)::'
    failed_checks:
      - '(?m)^ +what\(\): +(?P<check>.*)'
