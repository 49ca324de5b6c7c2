title: TensorFlow
module: tensorflow
