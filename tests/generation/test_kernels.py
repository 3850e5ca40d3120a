"""Single nodes of ggml's graph on our kernels, against the gguf package and ggml's own results."""

import ctypes
from contextlib import contextmanager

import gguf
import numpy as np
import pytest
from lexcount import _core
from lexcount.generation.llama import runtime

TYPES, KERNELS = gguf.GGMLQuantizationType, {k.name: k for k in _core.decoding_kernels()}
QUANTISED = "Q4_0 Q4_1 Q5_0 Q5_1 Q8_0 Q2_K Q3_K Q4_K Q5_K Q6_K IQ4_NL IQ4_XS MXFP4"


def ggml(name, *arguments):
    """Calls one of ggml's functions. Its arguments are floats, or fit in a pointer."""
    kinds = [ctypes.c_float if isinstance(x, float) else ctypes.c_size_t for x in arguments]
    return ctypes.CFUNCTYPE(ctypes.c_size_t, *kinds)(runtime.ggml_address(name))(*arguments)


@contextmanager
def new_arena():
    begin = ctypes.CFUNCTYPE(ctypes.c_size_t, runtime.ArenaOptions)(
        runtime.ggml_address("ggml_init")
    )
    yield (arena := begin(runtime.ArenaOptions(1 << 25)))
    ggml("ggml_free", arena)


def tensor(arena, array, kind=None, shape=None):
    kind = kind or {"float32": TYPES.F32, "float16": TYPES.F16}[array.dtype.name]
    made = ggml("ggml_new_tensor_4d", arena, kind, *[*reversed(shape or array.shape), 1, 1, 1][:4])
    ctypes.memmove(ggml("ggml_get_data", made), array.tobytes(), array.nbytes)
    return made


def show(hook, node):
    """Whether the hook takes the node."""
    visit, owner = hook.callback()
    runtime.llama().ggml_backend_sched_eval_callback(visit)(node, True, owner)
    return ctypes.string_at(ggml("ggml_op_desc", node)) == b"CUSTOM"


def compute(arena, node, kernels=None, threads=1):
    if kernels:
        hook = _core.Hook(runtime.ggml_address, KERNELS[kernels])
        assert show(hook, node)
    graph = ggml("ggml_new_graph", arena)
    ggml("ggml_build_forward_expand", graph, node)
    ggml("ggml_graph_compute_with_ctx", arena, graph, threads)
    data = ctypes.string_at(ggml("ggml_get_data", node), ggml("ggml_nbytes", node))
    return np.frombuffer(data, np.float32)


def product(blocks, kind, inputs, kernels, threads=1):
    with new_arena() as arena:
        weights = tensor(arena, blocks, kind, (len(blocks), inputs.shape[1]))
        node = ggml("ggml_mul_mat", arena, weights, tensor(arena, inputs))
        return compute(arena, node, kernels, threads).reshape(len(inputs), -1)


@pytest.mark.parametrize("kernels", KERNELS)
@pytest.mark.parametrize("name", QUANTISED.split())
def test_products_are_those_of_the_weights_that_gguf_reads(name, kernels):
    kind, random = TYPES[name], np.random.default_rng(0)
    block, size = gguf.GGML_QUANT_SIZES[kind]
    rows, width = 77, 768 if block == 256 else 608  # neither fills its last tile
    # Any bytes are weights, if their scales are moderate. Some are all alike, for the largest sums.
    pool = random.integers(256, size=(20_000, size), dtype=np.uint8)
    extreme = pool[:5000, 4:-4] if block == 256 else pool[:5000, 2:]
    extreme[:] = random.choice([0, 0x7F, 0x80, 0xFF], size=(5000, 1))
    with np.errstate(all="ignore"):
        sizes = np.abs(gguf.dequantize(pool, kind)).max(axis=1)
    blocks = random.choice(pool[(sizes > 1) & (sizes < 1000)], (rows, width // block))
    blocks = blocks.reshape(rows, -1)
    # Each block of inputs is whole multiples of a power of two, so rounding it loses nothing.
    inputs = random.integers(-127, 128, size=(71, width // block, block))
    inputs[0], inputs[1], inputs[:, :, 5] = 127, -127, -127
    inputs[2, 1] = 0
    inputs = inputs * 2.0 ** random.integers(-8, -4, size=(71, width // block, 1))
    inputs = inputs.reshape(71, width).astype(np.float32)

    weights = gguf.dequantize(blocks, kind).astype(float)
    ours = product(blocks, kind, inputs, kernels)
    own = KERNELS[kernels].multiplies
    if own:
        assert (np.abs(ours - inputs @ weights.T) <= 1e-6 * abs(inputs) @ abs(weights.T)).all()
    else:  # ggml keeps some sums in 16 bits
        assert (np.abs(ours - inputs @ weights.T) <= 1e-3 * abs(inputs) @ abs(weights.T)).all()
    for n, threads in [(1, 1), (2, 1), (3, 1), (5, 2), (6, 1), (10, 1), (37, 1)]:
        np.testing.assert_array_equal(
            product(blocks, kind, inputs[-n:], kernels, threads), ours[-n:]
        )


@pytest.mark.parametrize("kernels", [name for name in KERNELS if KERNELS[name].attends])
@pytest.mark.parametrize(
    ("heads", "cached_heads", "key_width", "value_width", "max_bias", "softcap", "sinks"),
    [
        (9, 3, 64, 64, 0.0, 0.0, False),
        (4, 2, 128, 128, 0.0, 3.0, False),
        (7, 1, 80, 80, 0.0, 0.0, True),
        (6, 6, 100, 102, 8.0, 0.0, False),
        (10, 2, 192, 128, 0.0, 0.0, True),
    ],
)
def test_attention_is_ggmls(
    kernels, heads, cached_heads, key_width, value_width, max_bias, softcap, sinks
):
    random, sequences, tokens, cells = np.random.default_rng(0), 2, 19, 256
    # ggml rounds the queries to 16 bits.
    queries = random.normal(size=(sequences, heads, tokens, key_width)).astype(np.float16)
    keys, values = (
        random.normal(size=(sequences, cached_heads, cells, width)).astype(np.float16)
        for width in (key_width, value_width)
    )
    distance = random.integers(cells, size=(sequences, 1, tokens, 1)) - np.arange(cells)
    mask = np.where((distance >= 0) & (distance < 90), -distance * (max_bias > 0), -np.inf)
    extra = random.normal(3, 3, heads).astype(np.float32)

    def attend(kernels, threads=1):
        with new_arena() as arena:
            arrays = (queries.astype(np.float32), keys, values, mask.astype(np.float16))
            inputs = [tensor(arena, array) for array in arrays]
            node = ggml("ggml_flash_attn_ext", arena, *inputs, 0.3, max_bias, softcap)
            ggml("ggml_flash_attn_ext_add_sinks", node, tensor(arena, extra) if sinks else 0)
            return compute(arena, node, kernels, threads)

    ours = attend(kernels)
    np.testing.assert_allclose(ours, attend(None), atol=3e-5)
    np.testing.assert_array_equal(attend(kernels, threads=3), ours)


@pytest.mark.parametrize(
    ("request_", "taken"),
    [
        (("ggml_prec_set_acc", 10), True),
        (("ggml_prec_set_acc", 5), False),
        (("ggml_prec_set_src", 15, 1), False),
        (("ggml_mul_mat_set_hint", 1), False),
    ],
    ids=str,
)
def test_a_product_with_parameters_that_we_do_not_know_is_left_alone(request_, taken):
    with new_arena() as arena:
        node = ggml("ggml_mul_mat", arena, *(tensor(arena, np.zeros(64, "f")) for _ in "ab"))
        ggml(request_[0], node, *request_[1:])
        assert show(_core.Hook(runtime.ggml_address, runtime.choose_kernels()), node) == taken


@pytest.mark.parametrize(("cache", "precision"), [("f2", 10), ("f4", 10), ("f2", 5)])
def test_attention_that_we_do_not_know_is_left_alone_and_reported(cache, precision):
    kernels = runtime.choose_kernels()
    with new_arena() as arena:
        shapes = [((1, 64), "f4"), ((256, 64), cache), ((256, 64), cache), ((1, 256), "f2")]
        inputs = [tensor(arena, np.zeros(*shape)) for shape in shapes]
        node = ggml("ggml_flash_attn_ext", arena, *inputs, 1.0, 0.0, 0.0)
        ggml("ggml_prec_set_acc", node, precision)
        hook = _core.Hook(runtime.ggml_address, kernels)
        known = kernels.attends and (cache, precision) == ("f2", 10)
        assert (show(hook, node), hook.declined_attention) == (known, not known)
