import ctypes
from ctypes import POINTER, byref, c_char_p, c_float, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path

import tensorflow as tf

PRODUCT = [7, 10, 15, 22]
TF_FLOAT = 1


def test_through_python():
    matrix = tf.constant([[1.0, 2.0], [3.0, 4.0]])
    product = tf.matmul(matrix, matrix).numpy().ravel().tolist()
    assert product == PRODUCT, f"matmul gave {product}"


def _c_library():
    """Up to 2.11 the C API lives in the Python extension."""
    root = Path(tf.__file__).parent
    paths = (root / "libtensorflow_cc.so.2", root / "python" / "_pywrap_tensorflow_internal.so")
    return ctypes.CDLL(str(next(path for path in paths if path.exists())))


def test_through_the_c_api():
    library = _c_library()

    def call(name, *arguments, returns=c_void_p):
        function = library[name]
        function.restype = returns
        result = function(*arguments)
        return c_void_p(result) if returns is c_void_p else result

    def checked(name, *arguments):
        result = call(name, *arguments, status)
        assert call("TF_GetCode", status, returns=c_int) == 0, call("TF_Message", status, returns=c_char_p)
        return result

    status = call("TF_NewStatus")
    context = checked("TFE_NewContext", call("TFE_NewContextOptions"))
    tensor = call("TF_AllocateTensor", TF_FLOAT, (c_int64 * 2)(2, 2), 2, c_size_t(16))
    ctypes.memmove(call("TF_TensorData", tensor), (c_float * 4)(1, 2, 3, 4), 16)
    matrix = checked("TFE_NewTensorHandle", tensor)
    op = checked("TFE_NewOp", context, b"MatMul")
    checked("TFE_OpAddInput", op, matrix)
    checked("TFE_OpAddInput", op, matrix)
    result = c_void_p()
    checked("TFE_Execute", op, byref(result), byref(c_int(1)))
    product = call("TF_TensorData", checked("TFE_TensorHandleResolve", result), returns=POINTER(c_float))[:4]
    assert product == PRODUCT, f"matmul through the C API gave {product}"
