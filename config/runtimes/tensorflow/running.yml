running:
  control: |
    from runtime_tests.smoke import test_matmul
    test_matmul.test_through_python()
    test_matmul.test_through_the_c_api()

  # Newer releases symbolise their own stack at a failed check, which is a third of a trial's time.
  after_import: |
    import contextlib, ctypes, pathlib, re
    with contextlib.suppress(OSError, TypeError, AttributeError):
        root = pathlib.Path(tensorflow.__file__).parent
        lts = re.search(r"lts_\d{8}", (root / "include/absl/base/options.h").read_text())[0]
        library = ctypes.CDLL(str(root / "libtensorflow_framework.so.2"))
        library[f"_ZN4absl12{lts}12log_internal28EnableSymbolizeLogStackTraceEb"](False)
  native:
    includes: [include]
    libraries: [libtensorflow_cc.so.2, libtensorflow_framework.so.2]

  deferred_calls: [python/client/session\.py$, python/data/ops/iterator_ops\.py$]

  gpu_memory: __import__("tensorflow").config.experimental.get_memory_info("GPU:0")["current"]

  gpu_variables:
    TF_FORCE_GPU_ALLOW_GROWTH: "true"  # or the first of two trials side by side would take all of the memory

  pinned:
    TF_ENABLE_ONEDNN_OPTS: "1"  # its default depends on the CPU

  needs:
    file:
      - Could not open '
      - (SavedModel file|File) (does not exist|not found)
      - No file or directory found at
      - Unsuccessful TensorSliceReader constructor
      - No files matched pattern
      - Could not find directory
    network:
      - URL fetch failure
      - File system scheme '(gs|s3|hdfs)' not implemented
    gpu:
      # No CPU kernel at all. One for other dtypes makes this a clean refusal.
      - (?s)^(?!.*device='CPU').*(Could not find device for node|No OpKernel was registered to support Op)
      - (?i)(unknown|could not satisfy|cannot assign a) device.*GPU
      - (?i)\b(only|currently) (supports?|supported|implemented|available) (on|for) (the )?GPU
      - (?i)on (device type )?CPU.* only supports? NHWC|only supports? (the )?NHWC.* on (device type |the )?CPU
      - (?i)No matching devices found for .*GPU

  gpu_evidence:
    - (?im)^[^#\n]*\bdevice\(\s*["'][^"'\n]*GPU
    - (?i)list_(physical|logical)_devices\(\s*["']GPU["']\s*\)\[
    - (?m)(Error|\bF\d* |Check failed)[^\n]*(device:GPU:\d|_gpu\.cu\.cc|gpu_launch_config|GpuLaunchKernel)
    - '(\bF\d{4} |: F )[^\]]*\b(cuda|gpu)_?\w*(/|\.cc|\.h)'  # a fatal line; the GPU's other lines appear on any machine
    - 'Check failed: cu(dnn|blas|da|fft|solver|sparse)[A-Z]'
    - CUDA_ERROR_(ILLEGAL|LAUNCH|MISALIGNED|INVALID_VALUE|OUT_OF_MEMORY)
    - CU(DNN|BLAS)_STATUS_(?!SUCCESS)

  limit_errors:
    - creation via pthread_create\(\) failed

  noise:
    - All log messages before absl::InitializeLog\(\)
    - oneDNN custom operations are on
    - This TensorFlow binary is optimized
    - ^To enable (the following instructions|them in other operations)
    - Could not find (cuda drivers|TensorRT)
    - Unable to register cu\w+ factory
    - computation placer already registered
    - failed call to cuInit
    - ^=== Source Location Trace|^\S+/cuda_status\.cc:\d+$  # the rest of that message
    - '^ +@ +0x[0-9a-f]+\b|Check failure stack trace'  # we give the stack ourselves

  message_noise:
    - '\{\{function_node \S+\}\} '
    - 'Detected at node [^\n]* defined at \(most recent call last\):\n(?:(?: [^\n]*|<stack traces unavailable>)?\n)*'
