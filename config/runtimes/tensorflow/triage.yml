# Config for repositories whose runtime is TensorFlow, laid over config/defaults.yml.
triage:
  routes:
    # What `compiler_assignees` stands for.
    compiler:
      paths: [tensorflow/compiler]
      labelled: ["comp:xla"]

  elsewhere:
    keras:
      repository: keras-team/keras
      diagnoses: [keras-redirect]
    litert:
      repository: google-ai-edge/LiteRT
      labelled: ["comp:lite"]
      keywords: [LiteRT, ai-edge-litert]
    tensorboard:
      repository: tensorflow/tensorboard
      labelled: ["comp:tensorboard"]

  labels:
    version: ["TF {version}", "{version}", "v{version}", "version:{version}"]
    os:
      linux: ["subtype: ubuntu/linux", "os:linux", linux]
      windows: ["subtype:windows", "os:windows", windows]
      wsl: [wsl2, wsl, "os:wsl"]
      macos: ["subtype:macOS", "os:macos", macos]

  # Of two components that a title names, the earlier gets the label.
  components:
    lite:
      labels: ["comp:lite"]
      paths: [tensorflow/lite, tensorflow/compiler/mlir/lite]
      patterns:
        lite: '(\btf|tensorflow)[ ._/-]?lite|\blitert\b|\b(gpu|nnapi|hexagon|flex|metal|coreml) ?delegate'
    xla:
      labels: ["comp:xla"]
      paths: [tensorflow/compiler, third_party/xla]
      patterns:
        xla: '\bxla\b|\b(jit|experimental)_compile ?= ?True'
    data:
      labels: ["comp:data"]
      paths: [tensorflow/core/data, tensorflow/core/kernels/data, tensorflow/python/data]
      patterns:
        data: '\btf\.data\b'
    dist-strat:
      labels: ["comp:dist-strat"]
      paths: [tensorflow/python/distribute, tensorflow/core/distributed_runtime]
      patterns:
        strategy: '\btf\.distribute\b|(Mirrored|ParameterServer|TPU) ?Strategy\b'
    ops:
      labels: ["comp:ops"]
      paths: [tensorflow/core/kernels, tensorflow/core/ops, tensorflow/python/ops]
      patterns:
        op: '\braw_ops\b|\bpython\.ops\.|\btf\.(math|linalg|nn|signal|sparse|ragged|image|strings|bitwise|quantization)\.\w'
    keras:
      labels: ["comp:keras"]
      paths: [tensorflow/python/keras]
      patterns:
        keras: '\b(tf[_-])?keras\b'
    gpu:
      labels: ["comp:gpu"]
      paths: [tensorflow/core/common_runtime/gpu, third_party/gpus]
      patterns:
        gpu: '\b(gpus?|cuda|cudnn)\b'
    apis:
      labels: ["comp:apis"]
      paths: [tensorflow/tools/api, tensorflow/c, tensorflow/cc]
      patterns:
        api: '\bc(\+\+)?[ _]api\b|\btf\.(experimental|compat)\.\w'
