reading:
  neighbours: [numpy, torchvision, torchaudio, triton]
  release: '[0-3]\.\d\d?'

  labels:
    Describe the bug: description
    Error logs: log
    Versions: environment
    The feature, motivation and pitch: description
    The doc issue: description
    # collect_env.py
    CUDA used to build PyTorch: cuda
    GPU models and configuration: gpu
    Is debug build: other
    Is CUDA available: other
    ROCM used to build PyTorch: other
    CUDA_MODULE_LOADING set to: other
    Nvidia driver version: other
    Python platform: os

  boilerplate:
    - '^Collecting environment information'
    - '^cc @'
    - '^Vulnerability \w[\w ]*: '  # lscpu's list of the processor's flaws

  install_signs:
    - 'No module named .torch.\s*$|Torch not compiled with CUDA enabled|Error loading .*\.dll. or one of its dep'
    - 'compiled using NumPy 1\.x|ImportError: .*(libtorch|libcu\w+\.so)'
    - 'is not compatible with the current PyTorch installation'

  usual_imports:
    nn: from torch import nn
    F: import torch.nn.functional as F
    optim: from torch import optim
    dist: import torch.distributed as dist
    DataLoader: from torch.utils.data import DataLoader

  source_folders:
    aten/src/: aten/src/
    c10/: c10/
    torch/: torch/
    torch/include/ATen/: aten/src/ATen/
    torch/include/c10/: c10/
