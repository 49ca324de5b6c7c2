# The demo's repository. The logins are roles, and nothing is sent to them.
assignees: [triager-a, triager-b]
compiler_assignees: [compiler-owner]
routes:
  kernels:
    paths: [tensorflow/core/kernels]
    assignees: [kernel-owner]
security:
  owners: [security-owner]
# Each of these would install more releases.
repro: {nightly: false, bisect: false}
