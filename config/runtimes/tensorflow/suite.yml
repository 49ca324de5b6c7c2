# The areas of runtime_tests/, and what in a crash or leak report starts each. See docs/runtimes.md.
suite:
  adapter: adapters.tensorflow

  areas:
    smoke:
      tests: [smoke.test_matmul, generic.test_matmul]

    executor:
      tests: [executor.test_c_api, executor.test_python]
      keywords: [eager executor, async executor, async eager, async execution, asynchronous execution, eager context]
      apis:
        - '\bTFE_(Execute\b|\w*Executor|ContextAsyncWait|ContextOptionsSetAsync)'
        - '\b(set_synchronous_execution|async_scope|async_clear_error|async_wait|executor_scope)\b'
      # Every eager op passes through SyncExecute, so that frame says nothing.
      frames: ['\bEagerExecutor::(Run|~|Wait|NodeDone|ShutDown|ClearError|AddOrExecute)', '\bAsyncExecuteNode::']
      paths: [tensorflow/core/common_runtime/eager/eager_executor.*, tensorflow/c/eager/c_api.cc]

    tensors:
      tests: [tensors.test_allocation, tensors.test_ownership, tensors.test_protos]
      keywords: [deallocator, host tensor, tensor proto]
      apis:
        - '\bTF_(NewTensor|AllocateTensor|DeleteTensor|Tensor(Data|FromProto|BitcastFrom|MaybeMove)|String[A-Z]\w+)\b'
        - '\b(TFE_AllocateHostTensor|TensorProto|make_tensor_proto|parse_tensor|ParseTensor)\b'
      frames: ['\b(TF_ManagedBuffer|TensorInterface::|TF_TensorToTensor|Tensor::FromProto)']
      paths: [tensorflow/c/tf_tensor.*, tensorflow/c/tf_tstring.*]

    device-memory:
      tests: [device_memory.test_handles, generic.test_copies]
      keywords: [device memory, device pointer, copy between devices, host to device, device to host]
      apis: ['\bTFE_(NewTensorHandleFromDeviceMemory|TensorHandle(CopyToDevice|DevicePointer))\b']
      frames: ['\b(EagerCopyToDevice|CopyTensor::ViaDMA|TensorHandle::CopyToDevice|GPUUtil::Copy)']
      paths: [tensorflow/core/common_runtime/copy_tensor.*, tensorflow/core/common_runtime/gpu/gpu_util.*]

    dlpack:
      tests: [dlpack.test_c_api, generic.test_exchange]
      apis: ['dl_?pack|\bDL(Managed)?Tensor']
      frames: [DLPack|DLManagedTensor]
      paths: [tensorflow/c/eager/dlpack.*, tensorflow/python/dlpack]

    gradients:
      tests: [gradients.test_tape, generic.test_numerical]
      keywords: [gradient tape, persistent tape, gradient checker]
      apis: ['\b(GradientTape|custom_gradient|compute_gradient|(enable_)?check_numerics|CheckNumerics)\b']
      frames: ['\b(GradientTape::|TFE_Py_Tape|CheckNumerics\w*Op)']
      paths:
        - tensorflow/c/eager/gradient*
        - tensorflow/c/eager/tape.h
        - tensorflow/c/experimental/gradients
        - tensorflow/core/kernels/check_numerics_op.*

    graph:
      tests: [graph.test_attributes, graph.test_import, graph.test_partial_runs]
      keywords: [graph import, partial run, op attribute]
      apis:
        - '\bTF_(GraphImportGraphDef|ImportGraphDef|Session(P?Run)|SetAttr|OperationGetAttr|FinishOperation)'
        - '\b(TFE_Op(SetAttr|GetAttr|AddAttrs|AttrsSerialize)|import_graph_def\b|partial_run)'
      frames: ['\b(GraphConstructor::|DirectSession::PRun|AttrBuilder::)']
      paths:
        - tensorflow/c/c_api.cc
        - tensorflow/core/common_runtime/graph_constructor.*
        - tensorflow/core/common_runtime/eager/attr_builder.*

    unified-api:
      tests: [unified_api.test_c_api, unified_api.test_python]
      keywords: [unified api]
      apis: ['\bTF_(\w*Abstract(Op|Tensor|Function)|\w*ExecutionContext|ExecuteOperation|FinalizeFunction|OutputList)']
      frames: ['\btracing::(graph::|Tracing)']
      paths: [tensorflow/c/eager/c_api_unified_experimental*, tensorflow/c/eager/unified_api*]

    variables:
      tests: [variables.test_resources]
      keywords: [resource variable, resource handle, variable handle]
      apis: ['\b(VarHandleOp|(Read|Assign|AssignAdd|AssignSub)VariableOp|DestroyResourceOp)\(']
      frames: ['\b(VarHandleOp|(Read|Assign|AssignUpdate)VariableOp|DestroyResourceOp|ResourceMgr|ResourceHandle)::']
      paths:
        - tensorflow/core/kernels/resource_variable_ops.*
        - tensorflow/core/framework/resource_*

    custom-device:
      tests: [custom_device.test_logging]
      keywords: [custom device, logging device]
      apis: ['\b(TFE_\w*CustomDevice|register_custom_device)']
      frames: ['\bCustomDevice(API|TensorHandle)::']
      paths: [tensorflow/core/common_runtime/eager/custom_device.*, tensorflow/c/eager/custom_device*]

    parallel-device:
      tests: [parallel_device.test_components]
      keywords: [parallel device]
      apis: ['\bParallel(Device|Tensor)\b']
      frames: ['\bparallel_device::']
      paths: [tensorflow/c/eager/parallel_device, tensorflow/python/distribute/parallel_device]

    remote:
      tests: [remote.test_c_api, remote.test_python]
      keywords: [remote worker, remote device, remote eager, remote execution, remote tensor]
      apis: ['\b(TF_NewServer|TFE_Context(Set|Update)ServerDef|\w*connect_to_(cluster|host)|(distribute|train)\.Server)\b']
      frames: ['\b(EagerServiceImpl|Remote(ExecuteNode|CopyNode|Mgr|TensorHandleData)|GrpcServer)::']
      paths: [tensorflow/core/distributed_runtime]

    checkpoint:
      tests: [checkpoint.test_reader]
      keywords: [checkpoint reader, corrupt checkpoint, corrupted checkpoint, damaged checkpoint]
      apis: ['CheckpointReader|\btrain\.(load_checkpoint|load_variable|list_variables|Checkpoint)\b|\b(Restore|Save)V2\(']
      frames: ['\b(BundleReader|BundleWriter|TensorSliceReader|RestoreV2)::']
      paths: [tensorflow/c/checkpoint_reader.*, tensorflow/core/util/tensor_bundle, tensorflow/core/util/tensor_slice_reader*]

    filesystem:
      tests: [filesystem.test_plugin, filesystem.test_local]
      keywords: [filesystem plugin, file system plugin, modular filesystem, file system scheme, block cache]
      apis: ['\b(TF_RegisterFilesystemPlugin|register_filesystem_plugin|TF_InitPlugin|gfile)\b']
      frames: ['\b(\w+FileSystem|\w*RandomAccessFile|\w*FileBlockCache|BufferedInputStream|RecordReader)::']
      paths: [tensorflow/c/experimental/filesystem, tensorflow/c/env.*, "**/platform/*file_system*", "**/platform/cloud"]

    keras:
      tests: [keras.test_loader]
      keywords: [lazy loader, legacy keras]
      apis: ['\b(TF_USE_LEGACY_KERAS|KerasLazyLoader)\b']
      paths: [tensorflow/python/util/lazy_loader.py]

    leaks:
      tests: [leaks.test_c_api, leaks.test_python, generic.test_loops]
      symptoms: [memory-leak]

  # Bugs that the latest release still has. Those that it has mended show as failures of older releases.
  known_bugs:
    tensors/protos/an_empty_tensor_can_be_read:
      what: TF_TensorData dereferences the null buffer of an empty tensor from TF_TensorFromProto
    dlpack/c_api/exporting_a_null_handle_is_an_error:
      what: TFE_HandleToDLPack uses a null handle before it checks for one
    dlpack/c_api/strings_cannot_be_exported:
      what: to_dlpack aborts on a string tensor
      versions: ">=2.18"
    leaks/loops/refused_ops:
      what: each eager op that its kernel refuses leaks about 700 bytes
      outcome: failed
      versions: ">=2.14"
