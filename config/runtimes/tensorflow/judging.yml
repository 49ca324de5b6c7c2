judging:
  modules: [keras, tf_keras]
  harmless_variables: [TF_CPP_MIN_LOG_LEVEL]
  wrappers: [function, constant, convert_to_tensor, device, GradientTape, Session, Variable, Model, print]
  references: [normal, without, torch, pytorch]
  subjects: [tf, tensorflow, xla, function, tflite, lite]

  stock_wording:
    - '\{\{function_node \S+\}\}|\{\{node [^}]*\}\}|\[\[.*?\]\]|\[Op:__inference\w*\]|\bname: ?\w*$'
    - 'Graph execution error|in user code|Exception encountered when calling (layer [''"].*?[''"] \(type \w+\)|\S+)'
    - 'Detected at node .*|\d+ root error\(s\) found|(Call a|A)rguments received by .*|^\s*•.*'
    - 'Could not find device for node|All kernels registered for op|with input shapes.*'
    - 'Detected unsupported operations when trying to compile graph .*? on XLA_\w+|XLA_[CG]PU_JIT'
    - 'Please report this to the TensorFlow team.*|OP_REQUIRES failed at \S+'

  internal_errors:
    - 'RET_CHECK failure \((?P<place>[\w./-]+):\d+\)'

  removed_api:
    - 'is not (available|supported) (with|in) Keras 3|deprecated in Keras 3|Keras 3 only supports'
    - 'A KerasTensor cannot be used as input to a TensorFlow function|Invalid filepath extension for saving'

  setup_warnings:
    - '(?i)dlopen|dlerror|dynamic library|TF-TRT|\bcu(da|dnn|blas|fft|pti|init)|\bNUMA\b|exceeds 10% of'
    - 'OP_REQUIRES failed|Local rendezvous is aborting|is deprecated'

  gpu_in_use:
    - 'Created (TensorFlow )?device \(?\S*GPU:\d|Loaded cuDNN version|initialized for platform (CUDA|ROCM)'
    - "PhysicalDevice\\(name='/physical_device:GPU"

  switches:
    onednn:
      title: oneDNN
      path: tensorflow/core/kernels/mkl
      variables: {TF_ENABLE_ONEDNN_OPTS: "0"}
    grappler:
      title: Grappler
      path: tensorflow/core/grappler
      when: ['\bfunction\b|\.(fit|predict|evaluate)\(']
      before: |
        import tensorflow as tf
        tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})
    xla:
      title: XLA
      path: tensorflow/compiler/jit
      when: ['(jit|experimental)_compile']
      before: |
        import tensorflow as tf
        def function(*given, _real=tf.function, **named):
            named.pop("experimental_compile", None)
            return _real(*given, **{**named, "jit_compile": False})
        tf.function = tf.compat.v1.function = tf.compat.v2.function = function
    # It also removes every Grappler and XLA fault, so it comes last.
    graph:
      title: graph mode
      path: tensorflow/python/eager/polymorphic_function
      when: ['\bfunction\b|\.(fit|predict|evaluate)\(']
      before: |
        import tensorflow as tf
        tf.config.run_functions_eagerly(True)

  fallback:
    note: with `tf-keras`, since Keras 3 refuses the script
    since: "2.16"
    when: ['(?i)keras']
    packages: [tf-keras]
    variables: {TF_USE_LEGACY_KERAS: "1"}
    before: |
      import sys, tensorflow, tf_keras
      for name in [name for name in sys.modules if name.partition(".")[0] == "keras"]:
          del sys.modules[name]
      for name in [name for name in sys.modules if name.partition(".")[0] == "tf_keras"]:
          sys.modules[name[3:]] = sys.modules[name]
