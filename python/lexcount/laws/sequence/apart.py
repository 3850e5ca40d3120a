"""Calling a function in a process of its own, for library code that never releases the GIL.

multiprocessing would run the user's script again in the child, unless that guards its main part.
"""

from __future__ import annotations

import pickle
import subprocess
import sys
from collections.abc import Callable
from typing import TypeVar, cast

from lexcount.errors import LexcountError

Value = TypeVar("Value")

_CHILD = """
import pickle, sys
sys.modules["matplotlib"] = None  # or igraph would import pyplot
sys.path[:] = pickle.load(sys.stdin.buffer)
pickle.dump(pickle.load(sys.stdin.buffer)(), sys.stdout.buffer)
"""


def call_apart(call: Callable[[], Value], task: str) -> Value:
    """`call` must pickle, as a partial of a module's function does. `task` names it in errors."""
    request = pickle.dumps(sys.path) + pickle.dumps(call)
    child = subprocess.run([sys.executable, "-P", "-c", _CHILD], input=request, capture_output=True)
    if child.returncode:
        said = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise LexcountError(f"{task} failed: {said or 'it was killed, perhaps for lack of memory'}")
    return cast(Value, pickle.loads(child.stdout))
