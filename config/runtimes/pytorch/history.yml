running:
  history:
    commit: import torch; print(torch.version.git_version)
    compare: https://github.com/pytorch/pytorch/compare/{before}...{after}
    most_nightlies: 6
