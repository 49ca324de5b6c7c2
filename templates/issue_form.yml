# Copy to .github/ISSUE_TEMPLATE/bug_report.yml.
# No field has `render`, so a fence that the reporter types cannot break the ones after it. There is no
# "tried the nightly?" dropdown and no example version: both get left as they are, and Reprobot runs the script.
name: Bug report
description: A crash, a wrong result, a leak, or trouble installing
body:
  - type: markdown
    attributes:
      value: If this could be a vulnerability, report it privately from the repository's Security tab.

  - type: textarea
    id: description
    attributes:
      label: What happened?
      description: Say also what you expected.
    validations:
      required: true

  - type: textarea
    id: script
    attributes:
      label: Script to reproduce it
      description: >-
        A whole script, imports included, that needs no file, download or data of yours. It will be run in a
        sandbox with no network. For trouble installing, give the commands.
      placeholder: |
        ```python
        ```

  - type: textarea
    id: log
    attributes:
      label: Output
      description: All that it prints, as text rather than a screenshot.
      placeholder: |
        ```text
        ```

  - type: input
    id: version
    attributes:
      label: Version
      description: What the package's `__version__` prints.
    validations:
      required: true

  - type: input
    id: os
    attributes:
      label: Operating system
      description: Say so if it is WSL or a container.
    validations:
      required: true

  - type: input
    id: python
    attributes:
      label: Python version
      description: What `python --version` prints.

  - type: input
    id: gpu
    attributes:
      label: GPU model and memory
      description: Leave this and the next two empty unless the problem needs a GPU.

  - type: input
    id: cuda
    attributes:
      label: CUDA version
      description: From `pip list` or `nvcc --version`. The figure in `nvidia-smi` is only the driver's.

  - type: input
    id: cudnn
    attributes:
      label: cuDNN version
