# Config for repositories whose runtime is PyTorch, laid over config/defaults.yml.
triage:
  labels:
    regression: ["module: regression", regression]

  # Of two components that a title names, the earlier gets the label.
  components:
    inductor:
      labels: ["module: inductor"]
      paths: [torch/_inductor, torch/csrc/inductor]
      patterns:
        inductor: '\b(torch|aot)?inductor\b|\baoti\b'
    dynamo:
      labels: ["module: dynamo"]
      paths: [torch/_dynamo, torch/csrc/dynamo]
      patterns:
        dynamo: '\b(torch|_)?dynamo\b|\bgraph breaks?\b'
    compile:
      labels: ["oncall: pt2"]
      patterns:
        compile: '\btorch\.compile\b'
    distributed:
      labels: ["oncall: distributed"]
      paths: [torch/distributed, torch/csrc/distributed]
      patterns:
        distributed: '\btorch\.distributed\b|\b(ddp|fsdp2?|nccl|dtensor)\b|DistributedDataParallel'
    onnx:
      labels: ["module: onnx"]
      paths: [torch/onnx]
      patterns:
        onnx: '\bonnx\b'
    mps:
      labels: ["module: mps"]
      paths: [aten/src/ATen/mps, aten/src/ATen/native/mps]
      patterns:
        mps: '\bmps\b'
    autograd:
      labels: ["module: autograd"]
      paths: [torch/autograd, torch/csrc/autograd]
      patterns:
        autograd: '\bautograd\b|\bgradcheck\b'
    dataloader:
      labels: ["module: dataloader"]
      paths: [torch/utils/data]
      patterns:
        loader: '\bdata ?loader\b'
    nn:
      labels: ["module: nn"]
      paths: [torch/nn]
      patterns:
        nn: '\bnn\.\w'
    cuda:
      labels: ["module: cuda"]
      paths: [aten/src/ATen/cuda, aten/src/ATen/native/cuda, c10/cuda, torch/cuda]
      patterns:
        cuda: '\b(cuda|cudnn|cublas)\b'
