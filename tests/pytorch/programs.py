"""Usage: programs.py NAME... Runs each function as a program of its own, after one import of
PyTorch. It writes the files NAME.out, NAME.err and NAME.status."""

import atexit
import ctypes
import gc
import os
import sys
import threading
from pathlib import Path

# Registered before torch_npu's handler, so it runs after that has finalised the runtime.
atexit.register(lambda: alive_at_exit.clear())

import features  # noqa: E402
import serving  # noqa: E402
import torch  # noqa: E402
import torch.distributed as dist  # noqa: E402
import torch.nn.functional as F  # noqa: E402
import torch.utils.checkpoint  # noqa: E402
import torch_npu  # noqa: E402

alive_at_exit = []


def memset(address, size):
    """What an extension does with a tensor's data_ptr()."""
    acl, size = ctypes.CDLL("libascendcl.so"), ctypes.c_size_t(size)
    torch.npu.synchronize()
    acl.aclrtMemset(ctypes.c_void_p(address), size, 0, size)


def fill(tensor, count):
    stream, address = map(
        ctypes.c_void_p, (torch.npu.current_stream().npu_stream, tensor.data_ptr())
    )
    ctypes.CDLL("./fill.so").fill(stream, address, count)


# ---- Correct programs


def training():
    torch.manual_seed(0)
    layers = torch.nn.Embedding(9, 8), torch.nn.LayerNorm(8), torch.nn.Linear(8, 9)
    model = torch.nn.Sequential(*layers).npu()
    optimiser, tokens = torch.optim.AdamW(model.parameters(), 0.1), torch.arange(9).npu()
    losses = []
    for _ in range(10):
        optimiser.zero_grad()
        loss = F.cross_entropy(model(tokens), tokens)
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    assert losses[-1] < losses[0] / 4
    alive_at_exit.append((model, optimiser))


def uncached():
    os.environ["PYTORCH_NO_NPU_MEMORY_CACHING"] = "1"
    alive_at_exit.append(torch.ones(4, device="npu"))
    assert alive_at_exit[0].sum().item() == 4


def data_parallel():
    rank = 0 if os.fork() else 1
    torch.npu.set_device(rank)
    store = f"file://{os.getcwd()}/store"
    dist.init_process_group("hccl", init_method=store, rank=rank, world_size=2)
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(4, 4).npu())
    model(torch.full((1, 4), 2.0 * rank).npu()).sum().backward()
    assert model.module.weight.grad.eq(1).all()
    alive_at_exit.append(model)
    dist.destroy_process_group()
    assert rank == 1 or os.wait()[1] == 0


def moved_before_it_is_filled():
    values = F.pad(torch.empty(3, 2, device="npu").t().contiguous().half().clone(), (0, 1))
    assert values.fill_(1).sum().item() == 8


def on_the_cpu_instead():
    assert torch.special.bessel_j0(torch.zeros(1).npu()).item() == 1


def filled_by_a_kernel():
    values = torch.zeros(29, device="npu")
    fill(values, 32)
    assert values.sum().item() == 29
    fill(torch.zeros(5, device="npu"), 0)


def graph_with_temporaries():
    given, graph = torch.ones(4, device="npu"), torch.npu.NPUGraph()
    with torch.npu.graph(graph):
        result = (given + 1) * 2 + 1
    given.fill_(2)
    graph.replay()
    assert result.tolist() == [7] * 4
    del graph, given


def attend_in_pages(values, table):
    """One query over three keys of zeros, in a cache of which little else is written."""
    key_cache, value_cache = (
        torch.empty(4, 16, 1, 16, dtype=torch.half, device="npu") for _ in "kv"
    )
    slots = torch.tensor([16, 17, 18, 48, 49, 50], dtype=torch.int32).npu()
    rows = torch.tensor(values).half().repeat_interleave(3)[:, None, None].repeat(1, 1, 16).npu()
    torch_npu.npu_scatter_pa_kv_cache(
        torch.zeros_like(rows), rows, key_cache, value_cache, slots, cache_mode="Norm"
    )
    tensors = rows[:1], key_cache.view(4, 16, 16), value_cache.view(4, 16, 16)
    lengths = {"actual_seq_lengths": [1], "actual_seq_lengths_kv": [3]}
    options = {"input_layout": "TND", "block_table": table, "block_size": 16, **lengths}
    return tensors, options


def paged_attention_in_a_graph():
    table, graph = torch.empty(1, 4, dtype=torch.int32, device="npu"), torch.npu.NPUGraph()
    table[0, 0] = 1
    tensors, options = attend_in_pages([2, 5], table)
    workspace = torch_npu._npu_fused_infer_attention_score_get_max_workspace(*tensors, **options)
    outs = [torch.empty_like(tensors[0]), torch.empty(0, device="npu")]
    with torch.npu.graph(graph):
        attend = torch_npu.npu_fused_infer_attention_score.out
        attend(*tensors, **options, workspace=workspace, out=outs)
    for block, value in (1, 2), (3, 5):
        table[0, 0] = block
        graph.replay()
        assert outs[0].flatten().tolist() == [value] * 16


def bad_block():
    tensors, options = attend_in_pages([2, 5], torch.tensor([[4]], dtype=torch.int32).npu())
    torch_npu.npu_fused_infer_attention_score(*tensors, **options)  # the bad block


def graphed_module():
    inputs, module = torch.ones(2, 4).npu(), torch.nn.Linear(4, 4).npu()
    torch.npu.make_graphed_callables(module, (inputs,))(inputs).sum().backward()
    assert module.weight.grad.eq(2).all()


def reuse_after_another_stream(records):
    side = torch.npu.Stream()
    first = torch.ones(1024, device="npu")
    side.wait_stream(torch.npu.current_stream())
    with torch.npu.stream(side):
        doubled = first * 2  # the side stream reads it
    if records:
        first.record_stream(side)
    del first
    torch.zeros(1024, device="npu")  # its memory is lent again
    torch.npu.synchronize()
    return doubled


def with_record_stream():
    assert reuse_after_another_stream(records=True).sum().item() == 2048


def unchanged_environment():
    getenv = ctypes.CDLL(None).getenv
    getenv.restype = ctypes.c_char_p
    torch.ones(1, device="npu")
    for name in (b"LD_PRELOAD", b"ASCEND_HOME_PATH"):
        assert getenv(name) == os.environb.get(name)


def after_a_refusal():
    values = torch.arange(4.0).npu()
    torch.npu.set_compile_mode(jit_compile=True)
    try:
        values.erfinv().cpu()
    except RuntimeError:
        print("refused")
    torch.npu.set_compile_mode(jit_compile=False)
    print((values + 1).tolist())


def after_a_refusal_with_queue_1():
    os.environ["TASK_QUEUE_ENABLE"] = "1"
    after_a_refusal()


def after_a_refusal_with_queue_2():
    os.environ["TASK_QUEUE_ENABLE"] = "2"
    after_a_refusal()


# ---- Mistakes


def capture_with_queue_2():
    os.environ["TASK_QUEUE_ENABLE"] = "2"
    graph_with_temporaries()


def reused_empty():
    torch.zeros(100, device="npu")
    total = torch.empty(100, device="npu")  # the accumulator
    total += 1  # the first sum


def copy_of_empty():
    copy = torch.empty(100, device="npu").clone()
    copy.sum()  # the sum of the copy


def copy_of_half_filled():
    values = torch.empty(4, 6, device="npu")
    values[:2] = 1
    copy = values.t().contiguous()
    copy[:, :2].sum()
    copy.clone().sum()  # the sum of both halves


def download_of_empty():
    torch.empty(100, device="npu").cpu()  # the download


def empty_state():
    state = torch.empty(1, 2, 4, device="npu")  # the state
    torch.nn.GRU(3, 4).npu()(torch.ones(5, 2, 3, device="npu"), state)  # the layer


def overrun():
    first = torch.ones(100, device="npu")  # the short tensor
    second = torch.ones(100, device="npu")
    memset(first.data_ptr(), second.data_ptr() - first.data_ptr() + 4)  # the overrun


def kernel_overrun():
    first, _ = torch.ones(96, device="npu"), torch.ones(96, device="npu")  # the kernel's tensor
    fill(first, 192)


def stale_pointer():
    values = torch.ones(100, device="npu")
    address = values.data_ptr()
    del values  # the pointer goes stale
    memset(address, 4)  # the use of the pointer


def deleted_input():
    given, graph = torch.ones(4, device="npu"), torch.npu.NPUGraph()  # the input
    with torch.npu.graph(graph):
        alive_at_exit.append(given + 1)  # the capture
    address = given.data_ptr()
    del given  # the deletion
    other = torch.zeros(4, device="npu")
    assert other.data_ptr() == address
    graph.replay()  # the replay


def without_record_stream():
    reuse_after_another_stream(records=False)


def two_streams():
    shared = torch.ones(1024, device="npu")
    torch.npu.synchronize()
    with torch.npu.stream(torch.npu.Stream()):
        shared.add_(1)  # one stream writes
    shared * 2  # the other reads


def in_backward():
    labels = torch.tensor([0, 1]).npu()
    loss = F.cross_entropy(torch.randn(2, 5, device="npu", requires_grad=True), labels)
    labels.data.add_(4)
    loss.backward()  # the backward pass


def in_a_hook_of_a_threads_pass():
    def hook(gradient):
        return gradient + torch.empty_like(gradient)  # the hook

    def step():
        values = torch.ones(3, device="npu", requires_grad=True)
        values.register_hook(hook)
        result = torch.utils.checkpoint.checkpoint(torch.sin, values, use_reentrant=False)
        torch.autograd.grad(result, values, torch.ones_like(result))  # the thread's pass

    thread = threading.Thread(target=step)
    thread.start()
    thread.join()


if __name__ == "__main__":
    sys.stdout.flush()
    gc.freeze()  # so that the children exit quickly
    for name in sys.argv[1:]:
        if (child := os.fork()) == 0:
            for number, suffix in ((1, "out"), (2, "err")):
                os.dup2(os.open(f"{name}.{suffix}", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), number)
            (globals() | vars(features) | vars(serving))[name]()
            break
        Path(f"{name}.status").write_text(str(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])))
