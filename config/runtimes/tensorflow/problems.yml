# The first entry whose conditions all hold is given, so the most certain come first.
reading:
  problems:
    - id: windows-path-length
      signs:
        - '(\[Errno 2\]|No such file or directory).*tensorflow[\\/]+include[\\/]'
        - 'does not have Windows Long Path support'
      requires: ['Could not install packages|Long Path|pip']
      os: [windows, null]
      unless: ['\[Errno 2\] No such file or directory: ./']
      override_key: windows_comment
      advice: >-
        Some of TensorFlow's header files have paths longer than the 260 characters that Windows allows by
        default. [Enable long paths](https://pip.pypa.io/warnings/enable-long-paths) and install again, or
        put the environment in a short folder such as `C:\tf`.

    - id: dll-load-failed
      signs: ['DLL load failed while importing _pywrap_']
      override_key: cuda_comment
      advice: &dll_advice |-
        Windows could not load TensorFlow's native library. Check these in order:

        1. Install the current [Visual C++ runtime for x64](https://aka.ms/vs/17/release/vc_redist.x64.exe) and restart.
        2. Use a 64-bit Python for x64.
        3. Check that the processor has AVX, which the released wheels need.
    - id: dll-load-failed
      signs: ['ImportError: DLL load failed( with error code -?\d+)?:']
      requires: ['_pywrap_tensorflow|Failed to load the native TensorFlow runtime']
      override_key: cuda_comment
      advice: *dll_advice

    - id: unsupported-python
      signs: &no_wheel
        - '(No matching distribution found for|satisfies the requirement) tensorflow(-cpu)?($|[^-_\w])'
      when: [python-untested]
      advice: >-
        TensorFlow {release} has wheels for Python {pythons}, and this report has Python {python}. Make an
        environment with one of those, or choose a release that supports your Python. The newest supports
        {newest_pythons}.
    - id: unsupported-python
      signs: *no_wheel
      when: [python-unknown]
      unless: &no_index ['Retrying|SSL|ProxyError|ConnectionError|Could not fetch URL|alpine|armv7|Raspberry|arm64']
      advice: >-
        pip found no wheel for your Python. TensorFlow {release} needs a 64-bit Python {pythons}; compare that
        with what `python -VV` prints.
    - id: unsupported-python
      signs: *no_wheel
      when: [python-unknown]
      unless: *no_index
      advice: >-
        pip found no wheel for your Python. The newest TensorFlow needs a 64-bit Python {newest_pythons};
        compare that with what `python -VV` prints.

    - id: numpy-abi
      signs: &numpy_abi ['compiled using NumPy 1\.x|_ARRAY_API not found|numpy\.dtype size changed']
      until: "2.17"
      advice: &numpy_1_advice >-
        TensorFlow {release} was built against NumPy 1 and cannot load under NumPy 2. Run
        `pip install "numpy<2"`, or move to TensorFlow 2.18 or later.
    - id: numpy-abi
      signs: ['was removed in the NumPy 2\.0 release']
      raised_in: ['tensorflow[\\/]+python[\\/]']
      until: "2.17"
      advice: *numpy_1_advice
    - id: numpy-abi
      signs: *numpy_abi
      since: "2.18"
      advice: >-
        TensorFlow {release} works with NumPy 2, but another package here was built against a different NumPy.
        Upgrade the last package that the traceback names.
    - id: numpy-abi
      signs: *numpy_abi
      advice: >-
        A package here was built against NumPy 1 and cannot load under NumPy 2. With TensorFlow 2.17 or
        older, run `pip install "numpy<2"`. With a later one, upgrade the last package that the traceback names.

    - id: protobuf-mismatch
      signs: &old_descriptors ['Descriptors cannot (not )?be created directly']
      until: "2.11"
      advice: >-
        The installed protobuf is too new for TensorFlow {release}. Run `pip install "protobuf<3.20"`, or move to
        a newer TensorFlow.
    - id: protobuf-mismatch
      signs: *old_descriptors
      advice: >-
        A `_pb2.py` file in the traceback was generated for a protobuf older than the installed one. Upgrade the
        package that the file belongs to, or run `pip install "protobuf==3.20.3"` if your TensorFlow allows
        that version (2.12 to 2.19 do).
    - id: protobuf-mismatch
      signs:
        - 'cannot import name .(runtime_version|builder). from .google\.protobuf'
        - 'VersionError: Detected (incompatible|mismatched) Protobuf Gencode'
      requires: ['tensorflow[\\/]+(core|tsl|compiler)[\\/].*_pb2|when loading tensorflow/']
      advice: >-
        The installed protobuf does not fit TensorFlow {release}. Run `pip install --upgrade "protobuf{protobuf}"`.

    - id: no-avx
      signs: &illegal ['Illegal (hardware )?instruction|\bSIGILL\b']
      when: [import-only]
      requires: ['\bimport']
      unless: &not_x86
        - 'aarch64|arm64|armv\d|\bM[1-5]\b|Apple Silicon|Raspberry|Jetson|Graviton|ppc64|s390|riscv'
        - '(has|supports|does support) AVX|binary is optimized'
      os: [linux, windows, wsl, null]
      override_key: cuda_comment
      advice: &avx_advice >-
        The released wheels use AVX instructions, and a crash like this on import means that the processor, or
        the virtual machine, does not offer them. On Linux, `grep -c avx /proc/cpuinfo` then prints 0. Use
        another machine, or [build from source](https://www.tensorflow.org/install/source) on this one.
    - id: no-avx
      signs: ['compiled to use AVX2? instructions, but these aren.t available']
      unless: ['\bM[1-5]\b|Apple Silicon|Rosetta']
      override_key: cuda_comment
      advice: *avx_advice

    - id: windows-native-gpu
      signs: &no_gpu_found
        - '\b(GPUs?|CUDA|(graphics|video) card)\b[^.\n]{0,30}(\bnot|n.t|\bnever) (being |get |getting )?(detect|found|recogni|visible|listed|available|seen|show|used|picked)'
        - '(\bnot|n.t|cannot|unable to|fails? to|never|no longer) (\w+ )?(detect|find|see|recogni[sz]|list|us(e|ing)|show|pick)\w* (up )?(the |my |any |a |our )?(\w+ ){0,2}(GPU|card|RTX|GTX|GeForce)'
        - '\b(no|zero|0) (GPUs?|GPU devices?) (is |are |was )?(found|detected|available|listed|visible|shown)'
        - '\b(lists?|finds?|sees?|detects?|shows?|reports?) (no|zero|0) (GPU|device)|only (\w+ ){0,2}the (CPU|processor)'
        - 'GPUs?( Available| devices| found)?\W{1,4}(0|\[\]|False)\s*$|list_physical_devices.*(\[\]|empty)'
        - '(GPU|device) list (is|comes back|stays) empty|empty (GPU |device )list|(GPU|device)s? .{0,40}empty list'
        - 'Could not load dynamic library .cu\w+\.dll|Cannot dlopen some GPU|not built with CUDA'
        - 'No matching distribution found for (nvidia-nccl|tensorrt)|(stays|falls back|runs only) (on|to) the (CPU|processor)'
      os: [windows]
      since: "2.11"
      complaint: &about_a_gpu ['GPU|CUDA|\bcard\b|RTX|GTX|GeForce|Quadro|NVIDIA|graphics|accelerator|only.* the (CPU|processor)']
      unless: &not_native
        - '\b(in|on|under|inside|using|with|via) WSL|directml|docker|/home/|/usr/|delegate|\.so\b|Colab'
        - '\b(I|we)(.m| am| are| do)? ?(not|n.t) (us|hav|need)\w* (an? |any |the )?GPU|\b(AMD|Radeon|Intel Arc)\b.{0,20}(GPU|card|RX)'
        - '^(Value|Type|Attribute|Key|Index|Name|Import)Error|Check failed|access violation|physical_device:GPU'
      advice: &native_advice >-
        TensorFlow 2.10 was the last release that can use a GPU on native Windows, so {release} sees only the
        CPU whichever CUDA is installed. Either install it [in WSL2](https://www.tensorflow.org/install/pip#windows-wsl2)
        with `pip install "tensorflow[and-cuda]"`, or use TensorFlow 2.10 with CUDA 11.2 and cuDNN 8.1.
    - id: windows-native-gpu
      signs: ['^([\w ]{0,30}[:=] *)?(\[\]|0|False)\s*$|^\W*\w*\W*\[PhysicalDevice\([^()]*CPU.\)\]']
      requires: ['list_physical_devices|is_gpu_available|is_built_with_cuda']
      complaint: *about_a_gpu
      os: [windows]
      since: "2.11"
      unless: *not_native
      advice: *native_advice

    - id: windows-native-gpu
      signs: ['\b(GPUs?|CUDA|card|RTX|GTX|GeForce|Quadro)\b']
      requires: ['(list_physical_devices\(.GPU|is_gpu_available|gpu_device_name)']
      when: [one-check]
      complaint: *about_a_gpu
      os: [windows]
      since: "2.11"
      unless: *not_native
      advice: *native_advice

    - id: unsupported-gpu
      signs: ['CUDA_ERROR_INVALID_PTX|CUDA_ERROR_NO_BINARY_FOR_GPU|kernel binaries compatible with compute capability 12']
      requires: [&blackwell 'RTX ?50[5-9]0|compute capability:? 12\.\d|sm_120|Blackwell|\b50.series']
      until: "2.21"
      advice: >-
        The TensorFlow {release} wheels have no kernels for compute capability 12.0, which RTX 50 cards have, and
        another CUDA version will not change that. NVIDIA's TensorFlow container, or a build from source with
        CUDA 12.8 or later, can use the card.

    - id: cuda-mismatch
      signs: &wrong_cudnn ['Loaded runtime CuDNN library: [\d.]+ but source was compiled with']
      override_key: cuda_comment
      advice: >-
        The cuDNN that gets loaded is not one that this build can use: it needs the same major version as it was
        compiled with, and at least the same minor. TensorFlow {release} is built for CUDA {cuda} and cuDNN {cudnn}.
        If you have installed that, another copy comes earlier on the library path.
    - id: cuda-mismatch
      signs: *wrong_cudnn
      override_key: cuda_comment
      advice: >-
        The cuDNN that gets loaded is not one that this build can use. Install the version that the line says it
        was compiled with, and check that no other copy comes earlier on the library path.
    - id: cuda-mismatch
      signs: ['Could not load (dynamic )?library .?libcu(blas|blasLt|dart)\.so\.12']
      since: "2.4"
      until: "2.14"
      override_key: cuda_comment
      advice: >-
        TensorFlow {release} is built for CUDA {cuda}, but something asks for a library of CUDA 12. That is
        usually a cuDNN built for CUDA 12: install cuDNN {cudnn} in its build for CUDA 11.
    - id: cuda-mismatch
      signs: &cannot_load
        - 'Cannot dlopen some GPU libraries'
        - 'Could not (load dynamic|dlopen) library .(lib)?cu(dart|blas|fft|rand|solver|sparse|dnn)'
        - 'ImportError: libcu(dart|blas|dnn|solver)\.so'
      complaint: &wants_gpu
        - '\b(GPUs?|CUDA|cuDNN|card|RTX|GTX|nvidia|libcu\w+|cudart\w*)\b'
        - '\b(accelerator|graphics|Quadro|GeForce|Tesla|[AHV]100|T4|devices?|(on|to|only) the (CPU|processor))\b'
      when: [cuda-major-differs]
      os: [linux, wsl, windows, null]
      unless: &gpu_not_at_issue
        - *blackwell
        - 'Created (TensorFlow )?device \S*GPU|PhysicalDevice\(name=./physical_device:GPU'
        - '\b(I|we) (do not|don.t) (have|need|want|use) (an? |any |the )?(NVIDIA )?GPU'
        - '\b(CPU.only|have no GPU|has no GPU|with no GPU|without (an? )?(NVIDIA )?GPU)|CUDA_VISIBLE_DEVICES\W{1,8}-1'
        - 'Segmentation fault|Check failed|Floating point exception|Aborted \(core'
        - '^(Value|Type|Attribute|Key|Index|Name)Error'
        - 'lock.?up|\bhangs?\b|freez|memory leak|(wrong|incorrect) (result|value|output|answer|gradient)|\bNaN\b'
      override_key: cuda_comment
      advice: >-
        TensorFlow {release} looks for the libraries of CUDA {cuda} and cuDNN {cudnn}, and this report has
        another major version of CUDA. Install that pair; a newer driver can stay.

    - id: missing-cuda-library
      signs: *cannot_load
      complaint: *wants_gpu
      os: [windows]
      until: "2.10"
      unless: *gpu_not_at_issue
      override_key: cuda_comment
      advice: >-
        TensorFlow cannot find CUDA's DLLs. Install CUDA {cuda} and cuDNN {cudnn}, add both `bin` folders to
        `PATH`, and open a new terminal. If that is not enough, call `os.add_dll_directory()` with each folder
        before the import.
    - id: missing-cuda-library
      signs: *cannot_load
      complaint: *wants_gpu
      os: [linux, wsl, null]
      since: "2.14"
      unless: *gpu_not_at_issue
      override_key: cuda_comment
      advice: >-
        TensorFlow could not load a CUDA library, so it skipped the GPU.
        `pip install "tensorflow[and-cuda]=={release}.*"` installs the matching ones. If they are there already,
        run with `TF_CPP_MAX_VLOG_LEVEL=3` and add the lines that name the library to this report.
    - id: missing-cuda-library
      signs: *cannot_load
      complaint: *wants_gpu
      os: [linux, wsl, null]
      unless: *gpu_not_at_issue
      override_key: cuda_comment
      advice: >-
        TensorFlow could not load a CUDA library, so it skipped the GPU. {release} needs CUDA {cuda} and cuDNN
        {cudnn}, with their folders on `LD_LIBRARY_PATH`. From 2.14 on, `pip install "tensorflow[and-cuda]"`
        brings them.
    - id: missing-cuda-library
      signs: *cannot_load
      complaint: *wants_gpu
      os: [linux, wsl]
      unless: *gpu_not_at_issue
      override_key: cuda_comment
      advice: >-
        TensorFlow could not load a CUDA library, so it skipped the GPU. From 2.14 on,
        `pip install "tensorflow[and-cuda]"` installs the matching ones.

    - id: libdevice-not-found
      signs: ['libdevice not found at|libdevice is required by this HLO module but was not found']
      advice: >-
        XLA cannot find CUDA's `libdevice.10.bc`. Set `XLA_FLAGS=--xla_gpu_cuda_data_dir=DIR`, where `DIR` is the
        folder that holds `nvvm/libdevice`. With pip, the `and-cuda` extra installs that file.

    - id: metal-mismatch
      signs: ['(Symbol not found|Library not loaded|dlopen\().*libmetal_plugin|libmetal_plugin.*(Symbol not found|Library not loaded)']
      advice: >-
        The installed `tensorflow-metal` was built for another TensorFlow release. Install a pair from the table on
        [its page](https://pypi.org/project/tensorflow-metal/), or run `pip uninstall tensorflow-metal` to use
        the CPU. Apple maintains the plugin.

    - id: editor-import
      signs:
        - 'Import .tensorflow\.keras[\w.]*. could not be resolved|Cannot find reference .keras. in'
        - 'Unresolved reference .keras.|Unable to import .tensorflow\.keras[\w.]*.\W+(pylint|import-error|E0401)'
      unless: ['ModuleNotFoundError|ImportError:']
      advice: >-
        `tensorflow.keras` is loaded lazily, so an editor may not resolve it although the code runs. Writing
        `import keras` and `from keras import layers` gives the same Keras, and the editor can follow it.

    - id: keras-redirect
      signs:
        - 'Unrecognized keyword arguments passed to \w+|Argument\(s\) not recognized: '
        - 'A KerasTensor (cannot be used as input to a TensorFlow function|is symbolic)'
        - '(not supported|not available|only supported) (in|with|by) Keras 3|Keras 3 only supports'
        - 'Error: Invalid filepath extension for saving|The filename must end in .\.weights\.h5|filepath provided must end in'
        - 'Only instances of .keras\.Layer. can be added|Only input tensors may be passed as positional arguments'
        - 'module .keras\.(_tf_keras|api|backend|src)[\w.]*. has no attribute|from .(tensorflow\.)?keras\.(_tf_keras|api)'
        - 'No module named .(tensorflow\.)?keras\.(engine|wrappers|layers\.experimental)'
        - 'has never been called and thus has no defined|Could not (locate (class|function)|deserialize) .'
        - 'Trainer\.(fit|compile|evaluate|predict)\(\) got an unexpected keyword'
        - 'cannot import name .\w+. from .(tensorflow\.)?keras\.|Could not interpret optimizer identifier: <'
        - 'Cannot convert .* to a shape\b|Unable to automatically build the model'
      since: "2.16"
      unless: &not_keras_3
        - 'TF_USE_LEGACY_KERAS|import tf_keras|tf_keras[\\/]|TFLiteConverter|keras-team/keras/issues'
        - 'Segmentation fault|Check failed|Aborted \(core|Graph execution error'
        # Keras 2 is what ran.
        - '[\\/]keras[\\/]+(src[\\/]+)?engine[\\/]|\bkeras ?(==|version:?) ?2\.'
        # Keras 2 refuses these mistakes too.
        - 'is incompatible with the layer|Data cardinality is ambiguous|must have the same (shape|rank)|Dimensions must be equal'
      advice: &keras_advice >-
        Since 2.16, `tf.keras` is Keras 3, and this error comes from it. For code written for Keras 2, follow the
        [migration guide](https://keras.io/guides/migrating_to_keras_3/), or run `pip install tf_keras` and set
        `TF_USE_LEGACY_KERAS=1`. Bugs in Keras 3 are fixed at
        [keras-team/keras](https://github.com/keras-team/keras/issues).
    - id: keras-redirect
      signs: ['^\s*(Value|Type|Attribute|NotImplemented|Key|Index|Runtime)Error: ']
      raised_in:
        - '[\\/]keras[\\/]+src[\\/]+(layers|models|saving|legacy|optimizers|callbacks|losses|metrics|trainers|applications|ops|activations)[\\/]'
        - '[\\/]keras[\\/]+src[\\/]+(backend[\\/]+common|tree|initializers|export|utils[\\/]+[^t\\/])'
      since: "2.16"
      unless: *not_keras_3
      advice: *keras_advice

    - id: keras-redirect
      signs: ['Error: .*((in|with|by) Keras 3|Keras 3 only supports|keras\._tf_keras)']
      unless: *not_keras_3
      advice: *keras_advice

    - id: harmless-startup-lines
      signs:
        - 'Unable to register cu(DNN|FFT|BLAS) factory|TF-TRT Warning: Could not find TensorRT'
        - 'successful NUMA node read|could not open file to read NUMA node|TensorFlow binary is optimized'
      complaint:
        - 'Unable to register|\b(cuDNN|cuFFT|cuBLAS) factory|TensorRT|TF-TRT|\bNUMA\b|\bAVX2\b'
        - '(warning|message|error line|complaint)s? .{0,40}(at|on|during|when) (every |each )?(start|import)'
        - '(lines|warnings|messages) at every start'
      unless:
        - 'Traceback|^\S*Error\b|Cannot dlopen|Could not (load|find cuda)|CUDA_ERROR|core dumped|Check failed|\[\]\s*$'
        - 'TrtGraphConverter|trt_convert|experimental\.tensorrt|\b(crash|hang|freez|slow|wrong|leak)'
        - 'GPUs? (is |are )?not |(not|n.t|cannot) (detect|find|see|us)\w* (the |my |any )?GPU'
      advice: >-
        This line is printed at start-up on working installs too, and by itself means no fault. If
        `tf.config.list_physical_devices()` lists the devices that you expect, nothing needs mending.
