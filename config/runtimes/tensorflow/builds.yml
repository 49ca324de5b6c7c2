# From TensorFlow's "Build from source" pages and the wheels' metadata. 2.22 is from its wheel alone:
# its CUDA and cuDNN are the lower bounds of the `and-cuda` extra, not a tested pair.
reading:
  builds:
    "2.22": {python: ["3.10", "3.14"], cuda: "12.5", cudnn: "9.10", protobuf: ">=6.31.1,<8", no_cuda_on: &linux_only [windows, macos, android, ios]}
    "2.21": {python: ["3.10", "3.13"], cuda: "12.5", cudnn: "9.3", protobuf: ">=6.31.1,<8", no_cuda_on: *linux_only}
    "2.20": {python: ["3.9", "3.13"], cuda: "12.5", cudnn: "9.3", protobuf: ">=5.28.0", no_cuda_on: *linux_only}
    "2.19": {python: ["3.9", "3.12"], cuda: "12.5", cudnn: "9.3", protobuf: ">=3.20.3,<6", no_cuda_on: *linux_only}
    "2.18": {python: ["3.9", "3.12"], cuda: "12.5", cudnn: "9.3", protobuf: ">=3.20.3,<6", no_cuda_on: *linux_only}
    "2.17": {python: ["3.9", "3.12"], cuda: "12.3", cudnn: "8.9", protobuf: ">=3.20.3,<5", no_cuda_on: *linux_only}
    "2.16": {python: ["3.9", "3.12"], cuda: "12.3", cudnn: "8.9", protobuf: ">=3.20.3,<5", no_cuda_on: *linux_only}
    "2.15": {python: ["3.9", "3.11"], cuda: "12.2", cudnn: "8.9", protobuf: ">=3.20.3,<5", no_cuda_on: *linux_only}
    "2.14": {python: ["3.9", "3.11"], cuda: "11.8", cudnn: "8.7", protobuf: ">=3.20.3,<5", no_cuda_on: *linux_only}
    "2.13": {python: ["3.8", "3.11"], cuda: "11.8", cudnn: "8.6", no_cuda_on: *linux_only}
    "2.12": {python: ["3.8", "3.11"], cuda: "11.8", cudnn: "8.6", no_cuda_on: *linux_only}
    "2.11": {python: ["3.7", "3.10"], cuda: "11.2", cudnn: "8.1", no_cuda_on: *linux_only}
    "2.10": {python: ["3.7", "3.10"], cuda: "11.2", cudnn: "8.1"}
    "2.9": {python: ["3.7", "3.10"], cuda: "11.2", cudnn: "8.1"}
    "2.8": {python: ["3.7", "3.10"], cuda: "11.2", cudnn: "8.1"}
    "2.7": {python: ["3.7", "3.9"], cuda: "11.2", cudnn: "8.1"}
    "2.6": {python: ["3.6", "3.9"], cuda: "11.2", cudnn: "8.1"}
    "2.5": {python: ["3.6", "3.9"], cuda: "11.2", cudnn: "8.1"}
    "2.4": {python: ["3.6", "3.8"], cuda: "11.0", cudnn: "8.0"}
    "2.3": {python: ["3.5", "3.8"], cuda: "10.1", cudnn: "7.6"}
    "2.2": {python: ["3.5", "3.8"], cuda: "10.1", cudnn: "7.6"}
    "2.1": {python: ["2.7", "3.7"], cuda: "10.1", cudnn: "7.6"}
    "2.0": {python: ["2.7", "3.7"], cuda: "10.0", cudnn: "7.4"}
    "1.15": {python: ["2.7", "3.7"], cuda: "10.0", cudnn: "7.4"}
