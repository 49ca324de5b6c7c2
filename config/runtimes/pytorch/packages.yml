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
