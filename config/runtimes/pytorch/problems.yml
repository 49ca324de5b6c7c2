reading:
  problems:
    - id: cpu-only-build
      signs: ['Torch not compiled with CUDA enabled']
      os: [linux, windows, wsl]
      advice: >-
        This is a CPU-only build of PyTorch. Uninstall it, and install with the command that
        [the selector](https://pytorch.org/get-started/locally/) gives for your CUDA.

    - id: unsupported-gpu
      signs: ['CUDA capability sm_\d+ is not compatible with the current PyTorch installation']
      advice: >-
        This build has no kernels for your GPU; the log lists the architectures that it has. A new card needs a
        build for a newer CUDA, and an old card one for an older CUDA.

    - id: dll-load-failed
      signs: ['WinError 126\].*Error loading .*torch[\\/]+lib']
      override_key: cuda_comment
      advice: >-
        Windows could not find a library that PyTorch needs. Install the current
        [Visual C++ runtime for x64](https://aka.ms/vs/17/release/vc_redist.x64.exe) and try again.

    - id: numpy-abi
      signs: ['compiled using NumPy 1\.x|_ARRAY_API not found']
      until: "2.2"
      advice: >-
        PyTorch {release} was built against NumPy 1. Run `pip install "numpy<2"`, or move to a current PyTorch.

    - id: weights-only-load
      signs: ['UnpicklingError: Weights only load failed']
      since: "2.6"
      unless: ['safe_globals\(\[\w+\]\)\s*$|weights_only=False\)']
      advice: >-
        Since 2.6, `torch.load` reads only tensors and plain types by default. Allow the class that the error
        names with `torch.serialization.add_safe_globals`, or pass `weights_only=False` if you trust the file.
