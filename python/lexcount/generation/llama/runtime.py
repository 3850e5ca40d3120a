"""The llama.cpp library: loading it, its log and its devices."""

from __future__ import annotations

import bisect
import ctypes
import functools
import math
import os
import re
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from io import StringIO
from typing import Any

from lexcount import _core
from lexcount.errors import UsageError, import_extra

_ERROR_LEVEL = 4
_DEVICE_KINDS = ("cpu", "gpu", "gpu", "blas")  # by ggml_backend_dev_type
_errors: deque[str] = deque(maxlen=20)
_recording: ContextVar[StringIO | None] = ContextVar("llama_log", default=None)


@ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.c_char_p, ctypes.c_void_p)  # type: ignore[untyped-decorator]
def _keep_message(level: int, message: bytes, _: object) -> None:
    if level == _ERROR_LEVEL:
        _errors.append(message.decode(errors="replace").strip())
    if log := _recording.get():
        log.write(os.fsdecode(message))


@contextmanager
def recording() -> Iterator[StringIO]:
    """Keep what llama.cpp logs in this thread. Its C interface tells some facts nowhere else."""
    token = _recording.set(log := StringIO())
    try:
        yield log
    finally:
        _recording.reset(token)


@functools.cache
def _load() -> tuple[Any, list[ctypes.CDLL]]:
    module = import_extra("llama_cpp", "generate")
    module.llama_log_set(_keep_message, None)
    bindings = module.llama_cpp
    # A wheel holds each library under several names, and opening another name would load a second
    # copy. So we look through llama's own links, which only Windows cannot do.
    libraries = [bindings._lib]
    if sys.platform == "win32":
        for name in ("ggml-base", "ggml", "ggml-cpu"):
            with suppress(FileNotFoundError):
                libraries.append(bindings.load_shared_library(name, bindings._base_path))
    registry = next(library for library in libraries if hasattr(library, "ggml_backend_reg_count"))
    # A build may keep its back ends as plug-ins, with one for each kind of processor.
    with recording() as log:
        if not registry.ggml_backend_reg_count():
            registry.ggml_backend_load_all_from_path(os.fsencode(bindings._base_path))
        module.llama_backend_init()
    if plug_in := re.search(r"loaded CPU backend from (.+)", log.getvalue()):
        libraries.append(ctypes.CDLL(plug_in[1]))
    return module, libraries


def llama() -> Any:
    """llama-cpp-python's bindings, with llama.cpp's chatter turned off."""
    return _load()[0]


def take_error() -> str:
    """The first complaint llama.cpp made since the last call, without its function's name."""
    message = _errors[0].split(": ", 1)[-1] if _errors else "llama.cpp gave no reason"
    _errors.clear()
    return message


def ggml_address(name: str) -> int:
    """Of one of ggml's functions. Raises RuntimeError if this build lacks it."""
    for library in _load()[1]:
        if hasattr(library, name):
            return ctypes.cast(library[name], ctypes.c_void_p).value or 0
    raise RuntimeError(f"it has no function {name}")


def choose_kernels() -> _core.DecodingKernels:
    """Our fastest for this processor, or those that LEXCOUNT_KERNEL names."""
    available = {kernels.name: kernels for kernels in _core.decoding_kernels()}
    name = os.environ.get("LEXCOUNT_KERNEL") or next(iter(available))
    if name not in available:
        raise UsageError(
            f"no kernel {name} here; this processor decodes with {', '.join(available)}"
        )
    return available[name]


def _call_ggml(name: str, result: Any, *arguments: Any) -> Any:
    return ctypes.CFUNCTYPE(result, *map(type, arguments))(ggml_address(name))(*arguments)


@dataclass(frozen=True)
class Device:
    name: str  # llama.cpp's, such as CUDA0
    description: str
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
            name, description = (
                _call_ggml(f"ggml_backend_dev_{fact}", ctypes.c_char_p, device)
                .decode(errors="replace")
                .strip()
                for fact in ("name", "description")
            )
            found.append(Device(name, description, free.contents.value))
    return found


class ArenaOptions(ctypes.Structure):
    _fields_ = (("bytes", ctypes.c_size_t), ("memory", ctypes.c_void_p), ("bare", ctypes.c_bool))


def largest_tensor(gpu: Device) -> float:
    """The most bytes that one operation can reach on a GPU. Vulkan's drivers set such a limit."""

    def pointer(name: str, *arguments: Any) -> ctypes.c_void_p:
        return ctypes.c_void_p(_call_ggml(name, ctypes.c_void_p, *arguments))

    def refused(mebibytes: int) -> bool:
        floats, shape = ctypes.c_int(0), map(ctypes.c_int64, (1 << 18, mebibytes))
        copy = pointer("ggml_dup", arena, pointer("ggml_new_tensor_2d", arena, floats, *shape))
        return not _call_ggml("ggml_backend_dev_supports_op", ctypes.c_bool, device, copy)

    device = pointer("ggml_backend_dev_by_name", ctypes.c_char_p(gpu.name.encode()))
    arena, sizes = pointer("ggml_init", ArenaOptions(1 << 16, None, True)), gpu.free_memory >> 20
    largest = bisect.bisect(range(1, sizes + 1), False, key=refused)
    _call_ggml("ggml_free", None, arena)
    return largest << 20 if 0 < largest < sizes else math.inf


def gpus_used(loading_log: str) -> list[Device]:
    """llama.cpp skips an integrated GPU beside a discrete one, and a GPU that it sees twice."""
    names = re.findall(r"using device (\S+) \(.* MiB free", loading_log)
    return [gpu for gpu in devices("gpu") if gpu.name in names]
