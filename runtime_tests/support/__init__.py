"""What the tests share. Only `harness`, `checks`, `heap` and `dlpack` are free of TensorFlow."""
