reading:
  names: [tf, tflite, tensorflow lite, tensorflow-lite, tf lite, tf-nightly, tf_nightly]
  neighbours: [keras, numpy, metal, addons, probability, support, tfjs, tensorboard, text, io, hub, datasets]
  release: '1\.\d\d?|2\.[1-4]?\d'

  labels:
    Issue type: type
    Have you reproduced the bug with TensorFlow Nightly?: other
    Have you reproduced the bug with TF nightly?: other
    Source: other
    TensorFlow version: version
    Custom code: other
    OS platform and distribution: os
    Mobile device: mobile
    Python version: python
    Bazel version: other
    GCC/compiler version: other
    CUDA/cuDNN version: cuda
    GPU model and memory: gpu
    Current behavior?: description
    Current behaviour?: description
    Standalone code to reproduce the issue: script
    Relevant log output: log
    # The Markdown templates
    Have I written custom code: other
    TensorFlow installed from: other
    Installed using virtualenv? pip? conda?: other
    Are you willing to contribute it: other
    Do you want to contribute a PR?: other
    Provide the text output from tflite_convert: log
    Failure after conversion: description
    Will this change the current api? How?: description
    Who will benefit with this feature?: description
    # tf_env_collect.sh
    tf.version.VERSION: version
    tf.__version__: version

  boilerplate:
    - '^\W*(<em>)?Please make sure that this is an? |GitHub Policy\]\(|tag:\w+_template|only address code/doc'
    - '^Please go to Stack Overflow|^https://stackoverflow\.com/questions/tagged/tensorflow\s*$'
    - '^If you open a GitHub issue|^\W*Here.s why we have that policy'
    - '^\d\. +(It must be a bug|The form below must|It shouldn.t be a TensorBoard)'
    - '^\s+(documentation \(for small docs|\[here\]\(https://github\.com/tensorflow/tensorboard/issues\))'
    - '^You can (also )?(collect some of this|obtain the TensorFlow version)|^\S*tools/tf_env_collect\.sh\S*\s*$'
    - 'print\(tf\.(version\.)?GIT_VERSION, tf\.(version\.)?VERSION\)"'
    - '^Describe the problem clearly here|^\s*Include any logs or source code|^diagnose the problem\. If'
    - '^traceback\. Large logs|^Provide a reproducible test case|^the problem\. If possible, please share'
    - '^Provide code to help us reproduce|^If the conversion is successful, but|^\W*Briefly describe your candidate'
    - '^\d\) +Reference \[TensorFlow (Lite )?Model Colab|^\(You can paste links or attach files'
    - '^# Copy and paste here|^Also, please include a link to a GraphDef|^If including tracebacks|^should be attached'
    - '^\W*A bug happened!\s*$|^\s*Tell us what you see!\s*$'

  harmless:
    - 'Unable to register cu\w+ factory|computation placer already registered'
    - 'TF-TRT Warning|libnvinfer|NUMA (node|support)'
    - 'cpu_feature_guard|To enable (the following instructions|them in other operations)|oneDNN custom operations are on'
    - 'All log messages before absl::InitializeLog'
    - 'Could not find cuda drivers|failed call to cuInit'

  install_signs:
    - 'Failed to load the native TensorFlow runtime|No module named .tensorflow.\s*$'
    - 'compiled using NumPy 1\.x|_ARRAY_API not found|numpy\.dtype size changed|Descriptors cannot (not )?be created'
    - 'Loaded runtime CuDNN library|libdevice not found'
    - '\bGPUs? (is |are )?not (being )?(detected|found|recogni[sz]ed|visible|listed)'
    - '(not|n.t|cannot|unable to|fails to) (detect|find|see|recogni[sz]e|list)(ing)? (the |my |any |a )?GPU'
    - '\b(lists|finds|sees|detects|shows) no (GPU|device)'

  install_titles:
    - '\b(can.?t|can ?not|unable to|fail\w* to|not able to|error (\w+ )?(when|while|on|in)|trouble) (build|compil)\w* .*lite'

  gpu_in_log:
    - '(?:, name: |StreamExecutor device \(\d\): |\d name: )([^,]{2,60})'
    - 'deviceMemorySize: ([\d.]{1,8}GiB)'
  cudnn_in_log: ['Loaded runtime CuDNN library: (\d\.\d\d?)', 'Loaded cuDNN version (\d{4,5})\b']
  package_suffixes: [cpu, gpu, macos, intel]

  usual_imports:
    tf: import tensorflow as tf
    keras: from tensorflow import keras
    layers: from tensorflow.keras import layers
    tnp: import tensorflow.experimental.numpy as tnp
    Sequential: from tensorflow.keras import Sequential
    Dense: from tensorflow.keras.layers import Dense
    Input: from tensorflow.keras.layers import Input
    Flatten: from tensorflow.keras.layers import Flatten
    Conv2D: from tensorflow.keras.layers import Conv2D
    Dropout: from tensorflow.keras.layers import Dropout
    ConfigProto: from tensorflow.compat.v1 import ConfigProto
    InteractiveSession: from tensorflow.compat.v1 import InteractiveSession
    array_ops: from tensorflow.python.ops import array_ops
    math_ops: from tensorflow.python.ops import math_ops
    nn_ops: from tensorflow.python.ops import nn_ops
    gen_array_ops: from tensorflow.python.ops import gen_array_ops
    gen_math_ops: from tensorflow.python.ops import gen_math_ops
    gen_nn_ops: from tensorflow.python.ops import gen_nn_ops
    constant_op: from tensorflow.python.framework import constant_op
    dtypes: from tensorflow.python.framework import dtypes

  source_folders:
    tensorflow/c/: tensorflow/c/
    tensorflow/cc/: tensorflow/cc/
    tensorflow/compiler/: tensorflow/compiler/
    tensorflow/core/: tensorflow/core/
    tensorflow/dtensor/: tensorflow/dtensor/
    tensorflow/lite/: tensorflow/lite/
    tensorflow/python/: tensorflow/python/
    tensorflow/stream_executor/: tensorflow/stream_executor/
    tensorflow/tools/: tensorflow/tools/
    tensorflow/tsl/: tensorflow/tsl/
    external/local_xla/xla/: third_party/xla/xla/
    external/xla/xla/: third_party/xla/xla/
    external/local_tsl/tsl/: third_party/xla/third_party/tsl/tsl/
