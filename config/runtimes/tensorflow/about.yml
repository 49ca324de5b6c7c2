title: TensorFlow
module: tensorflow
repository: tensorflow/tensorflow
