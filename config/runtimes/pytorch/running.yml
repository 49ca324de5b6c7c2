running:
  control: |
    import torch
    square = torch.tensor([[1.0, 2.0], [3.0, 4.0]])
    assert (square @ square).flatten().tolist() == [7, 10, 15, 22]

  gpu_memory: __import__("torch").cuda.memory_allocated()
  gpu_needs: {cuda: "13.0", capability: "7.5"}  # of the newest release's default wheels

  after_fork: import torch; torch.seed()

  # Inductor's first compile probes the C++ compiler and precompiles its headers.
  warm_up:
    when: ['\btorch\.(compile|_inductor)\b', '\.compile\(\s*(\)|\w+=)', 'from torch import .*\bcompile\b', '["'']inductor["'']']
    source: |
      import torch
      torch.compile(lambda x: (x.sin() + 1).sum())(torch.ones(64))

  needs:
    gpu:
      - (Torch|PyTorch is) not (compiled|linked) with (CUDA|XPU|support for \w+ devices)
      - Found no NVIDIA driver|No (CUDA|HIP) GPUs are available|invalid device ordinal
      - Could not run '.*' with arguments from the '\w*(CUDA|MPS|XPU)' backend
      - (?i)This operator is only available for these backends.? \[(CUDA|MPS)
      - Distributed package doesn't have NCCL built in|Cannot initialize CUDA without
    compiler:
      - 'InvalidCxxCompiler|No working C\+\+ compiler|Python\.h: No such file|Ninja is required'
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
