running:
  history:
    commit: import torch; print(torch.version.git_version)
    compare: https://github.com/pytorch/pytorch/compare/{before}...{after}
    nightly_commit: https://github.com/pytorch/pytorch/commit/{commit}
    nightly_lag_days: 7  # it is built from the last commit that passed every test
    most_nightlies: 6
