running:
  stacks:
    namespaces: ["tensorflow::"]
    source_roots: [tensorflow]
    ignore:
      - ^(absl|Eigen|google::protobuf|pybind11|tsl::(internal|core|port)|tensorflow::(internal::Log|port::))
      - ^tsl::\w*(Allocat|Status)
      - '^tensorflow::(Tensor|TensorShape|TensorShapeBase|TensorShapeRep|PartialTensorShape|TensorShapeUtils)::'
      - ^tensorflow::(AbslHashValue|GetTensor\w*Dim\w*|GetFilterDim\w*|ShapeFromFormat\w*|TypedAllocator::)
      - '^tensorflow::(OpKernelContext|OpInputList|OpOutputList|Status|errors|core::RefCounted)::'
      - '^tensorflow::shape_inference::InferenceContext::'
    dispatchers:
      shape inference:
        - ^tensorflow::shape_inference::InferenceContext::Run$
      kernel:
        - ^tensorflow::\w*Device::Compute(Async)?$
        - ^tensorflow::(ExecutorState::Process(Sync|Async|Inline)?|(SingleThreadedExecutorImpl|KernelAndDevice\w*)::Run)$
        - ^(tensorflow|tsl)::(thread::|PThread::)
      compiled code:
        - ^xla::cpu::(CpuExecutable|KernelThunk|ThunkExecutor)::Execute
    operations:
      # The ops of functions and iterators run any number of others.
      - /gen_(?!functional|dataset)\w+\.py:(\w+?)(?:_eager_fallback)?$
    same_code:
      - (?<=::)Mkl(?=\w+Op::)
    failed_checks:
      - '(?m)(?:^F\d{4} [^\n]*? |: F )[\w./-]+:\d+\] (?P<check>.*)'
      - (?m)^Assertion failure\n.+
