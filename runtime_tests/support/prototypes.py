"""The C functions that the tests call: a name, its result, then its parameters.

`p` is a pointer, `t` a C string, `i` an int, `l` an int64, `z` a size, `b` a bool, `f` a float and `v` nothing.
`x` is a structure by value, and `S` the status, which the caller leaves out.
"""

_TABLE = """
    TF_NewStatus p:                     TF_DeleteStatus v:p                 TF_SetStatus v:pit
    TF_GetCode i:p                      TF_Message t:p
    TF_NewBuffer p:                     TF_NewBufferFromString p:pz         TF_DeleteBuffer v:p

    TF_AllocateTensor p:ipiz            TF_NewTensor p:ipipzpp              TF_DeleteTensor v:p
    TF_TensorData p:p                   TF_TensorByteSize z:p               TF_TensorType i:p
    TF_NumDims i:p                      TF_Dim l:pi                         TF_TensorElementCount l:p
    TF_DataTypeSize z:i                 TF_TensorIsAligned b:p              TF_TensorMaybeMove p:p
    TF_TensorBitcastFrom v:pippiS       TF_TensorFromProto v:ppS            TFE_AllocateHostTensor p:pipiS
    TF_StringInit v:p                   TF_StringCopy v:ppz                 TF_StringDealloc v:p
    TF_StringGetDataPointer p:p         TF_StringGetSize z:p

    TFE_NewContextOptions p:            TFE_DeleteContextOptions v:p        TFE_ContextOptionsSetAsync v:pb
    TFE_ContextOptionsSetConfig v:ppzS  TFE_NewContext p:pS                 TFE_DeleteContext v:p
    TFE_ContextOptionsSetDevicePlacementPolicy v:pi                         TFE_ContextAsyncWait v:pS
    TFE_NewExecutor p:bbi               TFE_DeleteExecutor v:p              TFE_ExecutorIsAsync b:p
    TFE_ExecutorClearError v:p          TFE_ExecutorWaitForAllPendingNodes v:pS
    TFE_ContextGetExecutorForThread p:p TFE_ContextSetExecutorForThread v:pp

    TFE_NewTensorHandle p:pS            TFE_DeleteTensorHandle v:p          TFE_TensorHandleResolve p:pS
    TFE_TensorHandleDataType i:p        TFE_TensorHandleNumDims i:pS        TFE_TensorHandleDim l:piS
    TFE_TensorHandleDeviceName t:pS     TFE_TensorHandleBackingDeviceName t:pS
    TFE_TensorHandleDevicePointer p:pS  TFE_TensorHandleDeviceMemorySize z:pS
    TFE_TensorHandleCopyToDevice p:pptS TFE_TensorHandleCopySharingTensor p:pS
    TFE_NewTensorHandleFromDeviceMemory p:ptipipzppS
    TFE_HandleToDLPack p:pS             TFE_HandleFromDLPack p:pSp

    TFE_NewOp p:ptS                     TFE_DeleteOp v:p                    TFE_OpReset v:pttS
    TFE_OpSetDevice v:ptS               TFE_OpAddInput v:ppS                TFE_OpAddInputList v:ppiS
    TFE_Execute v:pppS                  TFE_OpGetName t:pS                  TFE_OpGetAttrType i:ptpS
    TFE_OpGetFlatInputCount i:pS        TFE_OpGetFlatInput p:piS            TFE_OpSetAttrValueProto v:ptpzS
    TFE_OpGetAttrs p:p                  TFE_OpAddAttrs v:pp                 TFE_OpAttrsSerialize v:ppS
    TFE_OpSetAttrType v:pti             TFE_OpSetAttrInt v:ptl              TFE_OpSetAttrBool v:ptb
    TFE_OpSetAttrFloat v:ptf            TFE_OpSetAttrString v:ptpz          TFE_OpSetAttrShape v:ptpiS
    TFE_OpSetAttrIntList v:ptpi

    TFE_RegisterCustomDevice v:pxtpS    TFE_NewCustomDeviceTensorHandle p:ptipxS
    TF_NewServer p:pzS                  TF_ServerStart v:pS                 TFE_ContextSetServerDef v:pipzS
    TFE_ContextCheckAlive b:ptS

    TF_NewGraph p:                      TF_DeleteGraph v:p                  TF_GraphOperationByName p:pt
    TF_NewOperation p:ptt               TF_AddInput v:px                    TF_FinishOperation p:pS
    TF_OperationName t:p                TF_OperationDevice t:p              TF_OperationNumControlInputs i:p
    TF_SetDevice v:pt                   TF_SetAttrType v:pti                TF_SetAttrShape v:ptpi
    TF_SetAttrString v:ptpz             TF_SetAttrIntList v:ptpi            TF_SetAttrBool v:ptb
    TF_SetAttrTensor v:ptpS             TF_OperationGetAttrType v:ptpS      TF_OperationGetAttrBool v:ptpS
    TF_OperationGetAttrString v:ptpzS   TF_OperationGetAttrIntList v:ptpiS  TF_OperationGetAttrShape v:ptpiS
    TF_OperationGetAttrTensor v:ptpS    TF_GraphToGraphDef v:ppS            TF_GraphImportGraphDef v:pppS
    TF_NewImportGraphDefOptions p:      TF_DeleteImportGraphDefOptions v:p
    TF_ImportGraphDefOptionsSetPrefix v:pt              TF_ImportGraphDefOptionsSetUniquifyNames v:pb
    TF_ImportGraphDefOptionsSetDefaultDevice v:pt       TF_ImportGraphDefOptionsAddInputMapping v:ptix
    TF_ImportGraphDefOptionsAddReturnOutput v:pti       TF_ImportGraphDefOptionsAddControlDependency v:pp
    TF_GraphImportGraphDefWithReturnOutputs v:ppppiS
    TF_NewSessionOptions p:             TF_DeleteSessionOptions v:p         TF_NewSession p:ppS
    TF_CloseSession v:pS                TF_DeleteSession v:pS               TF_SessionRun v:ppppippipipS
    TF_SessionPRunSetup v:ppipipipS     TF_SessionPRun v:ppppippipiS        TF_DeletePRunHandle v:p

    TF_SetTracingImplementation v:tS    TF_CreateFunction p:tS              TF_NewEagerExecutionContext p:pS
    TF_AddFunctionParameter p:pixS      TF_FinalizeFunction p:ppS           TF_DeleteAbstractFunction v:p
    TF_NewAbstractOp p:p                TF_DeleteAbstractOp v:p             TF_ExecuteOperation v:pippS
    TF_AbstractOpSetOpType v:ptS        TF_AbstractOpSetOpName v:ptS        TF_DeleteAbstractTensor v:p
    TF_NewOutputList p:                 TF_DeleteOutputList v:p             TF_OutputListSetNumOutputs v:piS
    TF_OutputListNumOutputs i:p         TF_OutputListGet p:pi               TF_OutputListPushBack v:ppS
    TF_ExecutionContextRegisterFunction v:ppS           TF_ExecutionContextGetTFEContext p:pS
    TF_CreateAbstractTensorFromEagerTensor p:pS         TF_AbstractTensorGetEagerTensor p:pS

    TF_NewCheckpointReader p:tS         TF_DeleteCheckpointReader v:p       TF_CheckpointReaderSize i:p
    TF_CheckpointReaderGetVariable t:pi TF_CheckpointReaderHasTensor i:pt   TF_CheckpointReaderGetTensor p:ptS
    TF_CheckpointReaderGetVariableDataType i:pt         TF_CheckpointReaderGetVariableNumDims i:pt
    TF_CheckpointReaderGetVariableShape v:ptpiS

    TF_RegisterFilesystemPlugin v:tS    TF_CreateDir v:tS                   TF_DeleteDir v:tS
    TF_NewWritableFile v:tpS            TF_AppendWritableFile v:ppzS        TF_CloseWritableFile v:pS
    TF_FileStat v:tpS                   TF_DeleteFile v:tS
"""
_WORDS = _TABLE.split()
PROTOTYPES = dict(zip(_WORDS[::2], _WORDS[1::2]))

# dlpack.h declares these outside its `extern "C"`. The status was called TF_Status until 2.12.
MANGLED = {
    "TFE_HandleToDLPack": "_ZN10tensorflow18TFE_HandleToDLPackEP16TFE_TensorHandleP{status}",
    "TFE_HandleFromDLPack": "_ZN10tensorflow20TFE_HandleFromDLPackEPvP{status}P11TFE_Context",
}
STATUS_NAMES = ("10TSL_Status", "9TF_Status")
