running:
  packages:
    cpu: [jax]
    gpu: ["jax[cuda12]"]
    nightly: [jax]
    nightly_gpu: ["jax[cuda12]"]
    oldest: "0.4.30"
    bisect_patches: true  # they bring features, as other runtimes' minor releases do
    allowed:
      absl: absl-py
      chex: chex
      cv2: opencv-python-headless
      einops: einops
      equinox: equinox
      flax: flax
      h5py: h5py
      jaxtyping: jaxtyping
      matplotlib: matplotlib
      ml_dtypes: ml-dtypes
      optax: optax
      packaging: packaging
      pandas: pandas
      PIL: pillow
      psutil: psutil
      pytest: pytest
      safetensors: safetensors
      scipy: scipy
      sklearn: scikit-learn
      torch: torch
      tqdm: tqdm
      yaml: pyyaml
    indexes:
      jax-nightly:
        url: https://us-python.pkg.dev/ml-oss-artifacts-published/jax/simple
        holds: [jax, jaxlib]
        builds: nightly
      jax-nightly-gpu:
        url: https://us-python.pkg.dev/ml-oss-artifacts-published/jax/simple
        holds: [jax, jaxlib, jax-cuda12-plugin, jax-cuda12-pjrt]
        builds: nightly_gpu
      pytorch-cpu:  # for scripts that compare with PyTorch
        url: https://download.pytorch.org/whl/cpu
        holds: [torch]
