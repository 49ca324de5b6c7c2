running:
  stacks:
    namespaces: ["xla::", "jax::"]
    source_roots: [jaxlib]
    ignore:
      - '^(absl|Eigen|llvm::report_fatal_error|nanobind|tsl::internal)\b'
      - '^xla::(Shape|ShapeUtil|Layout|LayoutUtil|status_macros)::'
    dispatchers:
      compiled code:
        - '^xla::cpu::(CpuExecutable|KernelThunk|CustomCallThunk|ThunkExecutor)::(Execute|Call)'
        - '^tsl::(thread::|PThread::)'
    failed_checks:
      - '(?m)(?:^F\d{4} [^\n]*? |: F )[\w./-]+:\d+\] (?P<check>.*)'
      - '(?m)^LLVM ERROR: (?P<check>.*)'
