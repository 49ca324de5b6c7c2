# The device-generic part of runtime_tests/. See docs/runtimes.md.
suite:
  adapter: adapters.pytorch

  areas:
    smoke:
      tests: [generic.test_matmul]

    device-memory:
      tests: [generic.test_copies]
      keywords: [device memory, copy between devices, host to device, device to host]
      frames: ['\bat::native::(copy_impl|copy_kernel|_to_copy)']
      paths: [aten/src/ATen/native/Copy.*, aten/src/ATen/native/cuda/Copy.*]

    dlpack:
      tests: [generic.test_exchange]
      apis: ['dl_?pack|\bDL(Managed)?Tensor']
      frames: [DLPack]
      paths: [aten/src/ATen/DLConvertor.*, torch/utils/dlpack.py]

    gradients:
      tests: [generic.test_numerical]
      keywords: [autograd, gradcheck]
      apis: ['\bautograd\.(grad|Function)\b']
      paths: [torch/csrc/autograd/engine.*]

    leaks:
      tests: [generic.test_loops]
      symptoms: [memory-leak]
