"""The llama.cpp library: loading it, its messages and its devices."""

from __future__ import annotations

import ctypes
import functools
from collections import deque
from dataclasses import dataclass
from typing import Any

from lexcount.errors import import_extra

_ERROR_LEVEL = 4
_DEVICE_KINDS = ("cpu", "gpu", "gpu", "blas")  # by ggml_backend_dev_type
_errors: deque[str] = deque(maxlen=20)


@ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.c_char_p, ctypes.c_void_p)  # type: ignore[untyped-decorator]
def _keep_errors(level: int, message: bytes, _: object) -> None:
    if level == _ERROR_LEVEL:
        _errors.append(message.decode(errors="replace").strip())


@functools.cache
def llama() -> Any:
    """llama-cpp-python's bindings, with llama.cpp's chatter turned off."""
    module = import_extra("llama_cpp", "generate")
    module.llama_log_set(_keep_errors, None)
    module.llama_backend_init()
    return module


def take_error() -> str:
    """The first complaint llama.cpp made since the last call, without its function's name."""
    message = _errors[0].split(": ", 1)[-1] if _errors else "llama.cpp gave no reason"
    _errors.clear()
    return message


@functools.cache
def _ggml_libraries() -> list[ctypes.CDLL]:
    bindings = llama().llama_cpp
    names = ("ggml-base", "ggml-cpu", "ggml")
    return [bindings.load_shared_library(name, bindings._base_path) for name in names]


def ggml_address(name: str) -> int:
    for library in _ggml_libraries():
        if hasattr(library, name):
            return ctypes.cast(library[name], ctypes.c_void_p).value or 0
    raise RuntimeError(f"it has no function {name}")


def _call_ggml(name: str, result: Any, *arguments: Any) -> Any:
    return ctypes.CFUNCTYPE(result, *map(type, arguments))(ggml_address(name))(*arguments)


@dataclass(frozen=True)
class Device:
    name: str
    free_memory: int


def devices(kind: str) -> list[Device]:
    """This build's devices of a kind: "cpu", "gpu" or "blas"."""
    found = []
    for index in range(_call_ggml("ggml_backend_dev_count", ctypes.c_size_t)):
        address = _call_ggml("ggml_backend_dev_get", ctypes.c_void_p, ctypes.c_size_t(index))
        device = ctypes.c_void_p(address)
        number = _call_ggml("ggml_backend_dev_type", ctypes.c_int, device)
        if _DEVICE_KINDS[number : number + 1] == (kind,):
            free, total = ctypes.pointer(ctypes.c_size_t()), ctypes.pointer(ctypes.c_size_t())
            _call_ggml("ggml_backend_dev_memory", None, device, free, total)
            name = _call_ggml("ggml_backend_dev_description", ctypes.c_char_p, device)
            found.append(Device(name.decode(errors="replace").strip(), free.contents.value))
    return found
