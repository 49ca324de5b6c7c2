running:
  stacks:
    namespaces: ["at::native::"]
    source_roots: [aten, c10, torch]
    ignore:
      - '^(c10|pybind11)::'
      - '^at::(TensorIterator\w*|TensorBase|Tensor|internal|vec|detail|_ops|parallel_for)\b'
      - '^at::native::(\w+::)?(Vectorized|DispatchStub|cpu_kernel|basic_loop|execute_op|vectorized_loop)'
      - '^(GOMP|gomp|__kmp)_'
    dispatchers:
      compiled code:
        - '^(dynamo_|torch::jit::InterpreterStateImpl::run|torch::inductor::AOTIModelContainerRunner\w*::run)'
      backward pass:
        - '^torch::autograd::Engine::evaluate_function'
    same_code:
      # A kernel is compiled once for each instruction set.
      - '(?<=::)(AVX2|AVX512|DEFAULT|SVE256|VSX|ZVECTOR)::'
    failed_checks:
      - '(?m)^ +what\(\): +(?P<check>.*)'
