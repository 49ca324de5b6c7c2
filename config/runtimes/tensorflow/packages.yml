running:
  packages:
    cpu: [tensorflow-cpu, tensorflow]
    gpu: ["tensorflow[and-cuda]"]
    nightly: [tf-nightly-cpu, tf-nightly]
    nightly_gpu: ["tf-nightly[and-cuda]"]
    oldest: "2.8"
    overrides:
      # These name no upper bound, and cannot be imported with protobuf 4.
      "<2.9.1": ["protobuf>=3.9.2,<3.20"]
      # The versions that these ask for have no wheels.
      ">=2.4,<2.6": [termcolor>=1.1, wrapt>=1.12]
      # Only TFLite's JAX converter uses it, and JAX had no wheels yet.
      "==2.12.*": ["jax; python_version < '0'"]
    gpu_requirements:
      # These have no `and-cuda` extra. They were built with CUDA 11.8 and cuDNN 8.6.
      ">=2.12.0rc0,<2.14":
        - nvidia-cublas-cu11==11.11.3.6
        - nvidia-cuda-cupti-cu11==11.8.87
        - nvidia-cuda-nvcc-cu11==11.8.89
        - nvidia-cuda-runtime-cu11==11.8.89
        - nvidia-cudnn-cu11==8.6.0.163
        - nvidia-cufft-cu11==10.9.0.58
        - nvidia-curand-cu11==10.3.0.86
        - nvidia-cusolver-cu11==11.4.1.48
        - nvidia-cusparse-cu11==11.7.5.86
      # Their extra asks for TensorRT, which only TF-TRT uses, in versions that have no wheels to install.
      ">=2.14.0rc0,<2.15.1":
        - tensorrt; python_version < '0'
        - tensorrt-bindings; python_version < '0'
        - tensorrt-libs; python_version < '0'
    allowed:
      absl: absl-py
      ai_edge_litert: ai-edge-litert
      cv2: opencv-python-headless
      einops: einops
      h5py: h5py
      jax: jax
      keras_cv: keras-cv
      keras_hub: keras-hub
      keras_nlp: keras-nlp
      keras_tuner: keras-tuner
      matplotlib: matplotlib
      memory_profiler: memory-profiler
      ml_dtypes: ml-dtypes
      onnx: onnx
      onnxruntime: onnxruntime
      packaging: packaging
      pandas: pandas
      PIL: pillow
      psutil: psutil
      pytest: pytest
      safetensors: safetensors
      scipy: scipy
      sklearn: scikit-learn
      tensorboard: tensorboard
      tensorflow_addons: tensorflow-addons
      tensorflow_datasets: tensorflow-datasets
      tensorflow_hub: tensorflow-hub
      tensorflow_io: tensorflow-io
      tensorflow_model_optimization: tensorflow-model-optimization
      tensorflow_probability: tensorflow-probability
      tensorflow_text: tensorflow-text
      tf2onnx: tf2onnx
      tf_keras: tf-keras
      torch: torch
      tqdm: tqdm
      yaml: pyyaml
    implied:
      # Newer releases no longer depend on it.
      tensorboard: ['\bsummary\.\w|\bimport summary\b|\bTensorBoard\b']
      # These add-ons need Keras 2, and do not all say so.
      tf-keras: ['TF_USE_LEGACY_KERAS|\btensorflow_(hub|model_optimization|probability)\b']
    same_series: [tensorflow-text, tf-keras]
    always_fit: [absl-py]  # add-ons still ask for version 1
    indexes:
      pytorch-cpu:  # for scripts that compare with PyTorch
        url: https://download.pytorch.org/whl/cpu
        holds: [torch]
