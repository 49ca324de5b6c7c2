running:
  packages:
    cpu: [torch]
    nightly: [torch]
    companions: [numpy]
    oldest: "2.0"
    overrides:
      # These cannot use NumPy 2, which an index without dates would pair them with.
      "<2.3": ["numpy<2"]
    allowed:
      absl: absl-py
      cv2: opencv-python-headless
      einops: einops
      expecttest: expecttest
      h5py: h5py
      jax: jax
      matplotlib: matplotlib
      ml_dtypes: ml-dtypes
      onnx: onnx
      onnxruntime: onnxruntime
      onnxscript: onnxscript
      packaging: packaging
      pandas: pandas
      PIL: pillow
      psutil: psutil
      pytest: pytest
      safetensors: safetensors
      scipy: scipy
      sklearn: scikit-learn
      tensorboard: tensorboard
      torchaudio: torchaudio
      torchvision: torchvision
      tqdm: tqdm
      yaml: pyyaml
    implied:
      expecttest: ['\btorch\.testing\._internal\b']
      onnxscript: ['\bonnx\.(dynamo_)?export\b']
      tensorboard: ['\btensorboard\b']
    indexes:
      # On Linux the general index has only builds that bring several GB of CUDA libraries.
      pytorch-cpu:
        url: https://download.pytorch.org/whl/cpu
        holds: [torch, torchaudio, torchvision]
        builds: cpu
      pytorch-nightly:
        url: https://download.pytorch.org/whl/nightly/cpu
        holds: [torch, torchaudio, torchvision]
        builds: nightly
