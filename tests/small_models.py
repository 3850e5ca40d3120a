"""SmolLM2-135M as a GGUF model, for tests and benchmarks."""

import functools
import runpy
from pathlib import Path

from reference import unavailable


@functools.cache
def conversion_script():
    try:
        import llama_cpp  # noqa: F401

        return runpy.run_path(str(Path(__file__).parents[1] / "models/make_test_model.py"))
    except ModuleNotFoundError as error:
        unavailable(f"{error.name} is not installed")


def smollm(instruct=False, quantisation="Q8_0"):
    """Made once, into lexcount's cache folder."""
    make = conversion_script()["make"]
    try:
        return make(instruct, quantisation)
    except OSError as error:
        unavailable(f"cannot fetch SmolLM2 from the hub: {error}")
