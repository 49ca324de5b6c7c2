running:
  history:
    commit: import tensorflow as tf; print(tf.version.GIT_VERSION)
    compare: https://github.com/tensorflow/tensorflow/compare/{before}...{after}
    most_nightlies: 8
