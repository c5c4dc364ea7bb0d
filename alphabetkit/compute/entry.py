"""The function by which Python calls a standalone kernel, as LLVM code.

It checks each argument against the type that the kernel was compiled for, and returns ``NotImplemented`` if one
differs. Otherwise it releases the GIL and runs the kernel. It reads objects by the layouts that CPython and NumPy 2
keep fixed for C extensions, and calls only CPython.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types

from alphabetkit.compute.machine_code import ENTRY

_POINTER, _INT, _SIZE, _BYTE = cgutils.voidptr_t, cgutils.int32_t, cgutils.intp_t, cgutils.int8_t
_HEAD = ir.ArrayType(_POINTER, object.__basicsize__ // np.dtype(np.intp).itemsize)  # ends with the type
_TYPE = {"head": _HEAD, "size": _SIZE, "name": _POINTER}
_DTYPE = {"head": _HEAD, "scalar": _POINTER, "kind": _BYTE, "char": _BYTE, "order": _BYTE}
_ARRAY = {
    "head": _HEAD,
    "data": _POINTER,
    "ndim": _INT,
    "shape": _POINTER,
    "strides": _POINTER,
    "base": _POINTER,
    "dtype": _POINTER,
    "flags": _INT,
}
_C_ORDER, _F_ORDER, _WRITABLE = 0x1, 0x2, 0x400
# For each of numba's layouts: the flags that tell it from the others, and their values.
_LAYOUTS = {"C": (_C_ORDER, _C_ORDER), "F": (_C_ORDER | _F_ORDER, _F_ORDER), "A": (_C_ORDER | _F_ORDER, 0)}
_TUPLES: Any = types.BaseTuple
_NUMBERS = (types.Boolean, types.Integer, types.Float)
_PYTHON_NUMBERS = {types.boolean: "bool", types.int64: "int", types.float64: "float"}


def is_plain(kind: Any, *, arrays: bool = True) -> bool:
    """Whether a numba type is a number, an array of numbers, or a tuple of such."""
    if isinstance(kind, _TUPLES):
        return all(is_plain(member, arrays=arrays) for member in kind)
    return isinstance(kind.dtype if arrays and type(kind) is types.Array else kind, _NUMBERS)


def build_entry(lowered: Any) -> ir.Module:
    """A module with the entry of this result of numba's compiler, in CPython's ``METH_FASTCALL`` convention."""
    context, signature = lowered.target_context, lowered.signature
    returned = signature.return_type
    if isinstance(returned, types.BaseNamedTuple) or not (
        returned == types.none or is_plain(returned, arrays=False)
    ):
        raise NotImplementedError(f"returning {returned}")
    module = context.create_module(ENTRY)
    function = ir.Function(module, ir.FunctionType(_POINTER, [_POINTER, _POINTER.as_pointer(), _SIZE]), ENTRY)
    raiser, objects, count = function.args
    builder = ir.IRBuilder(function.append_basic_block())
    python = context.get_python_api(builder)
    reader = _Reader(context, builder, python)
    reader.require_equal(count, len(signature.args))
    values = [
        reader.read(kind, builder.load(builder.gep(objects, [_SIZE(k)])))
        for k, kind in enumerate(signature.args)
    ]

    kernel = context.declare_function(module, lowered.fndesc)
    thread = python.save_thread()
    status, result = context.call_conv.call_function(builder, kernel, returned, signature.args, values)
    python.restore_thread(thread)
    with builder.if_then(status.is_error, likely=False):
        exception = builder.load(status.excinfoptr)
        text, size = (builder.extract_value(exception, k) for k in range(2))
        pickled = python.bytes_from_string_and_size(text, builder.sext(size, _SIZE))
        python.call_function_objargs(raiser, [pickled])
        python.decref(pickled)
        builder.ret(python.get_null_object())
    builder.ret(python.from_native_value(returned, result))
    return module


class _Reader:
    """Emits the code that checks an object and gives its value."""

    def __init__(self, context: Any, builder: Any, python: Any) -> None:
        self.context, self.builder, self.python = context, builder, python
        self.decline = builder.append_basic_block()
        with builder.goto_block(self.decline):
            answer = python.get_c_object("_Py_NotImplementedStruct")
            python.incref(answer)
            builder.ret(answer)

    def read(self, kind: Any, item: Any) -> Any:
        if isinstance(kind, types.Array):
            return self._array(kind, item)
        if isinstance(kind, _TUPLES):
            return self._tuple(kind, item)
        names = _scalar_names(kind) + ([_PYTHON_NUMBERS[kind]] if kind in _PYTHON_NUMBERS else [])
        self._require_named(self._type_of(item), names)
        number = self.python.to_native_value(kind, item)
        with self.builder.if_then(number.is_error, likely=False):
            self.builder.ret(self.python.get_null_object())
        return number.value

    def require_equal(self, value: Any, expected: int) -> None:
        self._require(self.builder.icmp_signed("==", value, value.type(expected)))

    def _array(self, kind: Any, item: Any) -> Any:
        builder = self.builder
        self._require_named(self._type_of(item), ["numpy.ndarray", "memmap"])
        self.require_equal(self._field(item, _ARRAY, "ndim"), kind.ndim)
        mask, wanted = (flags | _WRITABLE * kind.mutable for flags in _LAYOUTS[kind.layout])
        self.require_equal(builder.and_(self._field(item, _ARRAY, "flags"), _INT(mask)), wanted)
        dtype = self._field(item, _ARRAY, "dtype")
        self._require_named(self._field(dtype, _DTYPE, "scalar"), _scalar_names(kind.dtype))
        swapped = ord(np.dtype(np.int16).newbyteorder().byteorder)
        self._require(builder.icmp_signed("!=", self._field(dtype, _DTYPE, "order"), _BYTE(swapped)))
        array, sizes = self.context.make_array(kind)(self.context, builder), ir.ArrayType(_SIZE, kind.ndim)
        shape, strides = (
            builder.load(builder.bitcast(self._field(item, _ARRAY, name), sizes.as_pointer()))
            for name in ("shape", "strides")
        )
        data = builder.bitcast(self._field(item, _ARRAY, "data"), array.data.type)
        size = np.dtype(str(kind.dtype)).itemsize
        self.context.populate_array(
            array, data=data, shape=shape, strides=strides, itemsize=size, meminfo=None
        )
        return array._getvalue()

    def _tuple(self, kind: Any, item: Any) -> Any:
        python, fields = self.python, getattr(kind, "fields", ())
        self._require_named(self._type_of(item), [kind.instance_class.__name__ if fields else "tuple"])
        if fields:  # the class may have been edited since
            names = python.object_getattr_string(item, "_fields")
            python.decref(names)  # the class keeps them alive
            self.require_equal(python.tuple_size(names), len(fields))
            for k, field in enumerate(fields):
                self._require(self._is_text(python.string_as_string(python.tuple_getitem(names, k)), field))
        self.require_equal(python.tuple_size(item), len(kind))
        members = [self.read(member, python.tuple_getitem(item, k)) for k, member in enumerate(kind)]
        return self.context.make_tuple(self.builder, kind, members)

    def _field(self, item: Any, layout: dict[str, Any], name: str) -> Any:
        pointer = self.builder.bitcast(item, ir.LiteralStructType(layout.values()).as_pointer())
        return self.builder.load(cgutils.gep_inbounds(self.builder, pointer, 0, list(layout).index(name)))

    def _type_of(self, item: Any) -> Any:
        return self.builder.extract_value(self._field(item, _TYPE, "head"), _HEAD.count - 1)

    def _require_named(self, python_type: Any, names: list[str]) -> None:
        name, found = self._field(python_type, _TYPE, "name"), self.builder.append_basic_block()
        for wanted in names:
            self._branch(self.builder.not_(self._is_text(name, wanted)), otherwise=found)
        self.builder.branch(self.decline)
        self.builder.position_at_end(found)

    def _is_text(self, pointer: Any, text: str) -> Any:
        module = self.builder.module
        compare = cgutils.get_or_insert_function(
            module, ir.FunctionType(_INT, [_POINTER, _POINTER]), "strcmp"
        )
        order = self.builder.call(compare, [pointer, self.context.insert_const_string(module, text)])
        return cgutils.is_null(self.builder, order)

    def _require(self, condition: Any) -> None:
        self._branch(condition, otherwise=self.decline)

    def _branch(self, condition: Any, otherwise: Any) -> None:
        onwards = self.builder.append_basic_block()
        self.builder.cbranch(condition, onwards, otherwise)
        self.builder.position_at_end(onwards)


def _scalar_names(kind: Any) -> list[str]:
    """NumPy can have two scalar types for one kind of number, as C has ``long`` and ``long long``."""
    dtypes = map(np.dtype, "?" + np.typecodes["AllInteger"] + np.typecodes["Float"])
    return sorted({f"numpy.{dtype.type.__name__}" for dtype in dtypes if dtype.name == str(kind)})
