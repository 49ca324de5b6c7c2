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
      # Only TFLite's JAX converter uses it, and JAX had no wheels yet.
      "==2.12.*": ["jax; python_version < '0'"]
    allowed:
      matplotlib: matplotlib
      pandas: pandas
      PIL: pillow
      psutil: psutil
      pytest: pytest
      scipy: scipy
      sklearn: scikit-learn
      tensorflow_probability: tensorflow-probability
      tf_keras: tf-keras
      tqdm: tqdm
