"""One rank under torchrun. The arguments name the functions to run."""

import os
import signal
import sys

import torch
import torch.distributed as dist
import torch_npu
from torch.nn.parallel import DistributedDataParallel

RANK, SIZE = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
RANKS = range(SIZE)
AFTER, BEFORE = (RANK + 1) % SIZE, (RANK - 1) % SIZE


def table(*shape, dtype=torch.float32):
    """A row for each rank, the same on all. Small whole numbers make every result exact."""
    generator = torch.Generator().manual_seed(len(shape))
    return torch.randint(1, 5, (SIZE, *shape), generator=generator).to(dtype)


def room(like):
    return torch.zeros_like(like).npu()


def same(got, wanted):
    got = torch.stack([each.cpu() for each in got]) if isinstance(got, list) else got.cpu()
    torch.testing.assert_close(got, wanted, rtol=0, atol=0, check_dtype=False)


def all_reduce():
    ops = dist.ReduceOp
    floats = torch.float16, torch.bfloat16, torch.float32
    for dtype in (*floats, torch.int8, torch.uint8, torch.int32, torch.int64):
        parts = table(33, dtype=dtype)
        results = {ops.SUM: parts.sum(0)}
        if dtype is not torch.bfloat16:  # a chip does not multiply it
            results[ops.PRODUCT] = parts.prod(0)
        results |= {ops.MAX: parts.amax(0), ops.MIN: parts.amin(0)}
        if dtype is torch.float32:
            results[ops.AVG] = parts.mean(0)
        for op, wanted in results.items():
            own = parts[RANK].npu()
            dist.all_reduce(own, op)
            same(own, wanted)
    own = table(5)[RANK].npu() * 2
    dist.all_reduce(own, async_op=True).wait()
    same(own + 1, table(5).sum(0) * 2 + 1)


def rooted():
    parts, root = table(2, 3), SIZE - 1
    shared, total, piece = parts[RANK].npu(), parts[RANK].npu(), room(parts[0])
    gathered = [room(part) for part in parts] if root == RANK else None
    dist.broadcast(shared, root)
    dist.reduce(total, root)
    dist.scatter(piece, [part.npu() for part in parts] if root == RANK else None, root)
    dist.gather(parts[RANK].npu(), gathered, root)
    same(shared, parts[root])
    same(piece, parts[RANK])
    if root == RANK:
        same(total, parts.sum(0))
        same(gathered, parts)


def all_gather():
    parts = table(4)
    listed, joined = [room(part) for part in parts], room(parts.flatten())
    uneven = [room(parts[rank, : rank + 1]) for rank in RANKS]
    dist.all_gather(listed, parts[RANK].npu())
    dist.all_gather_into_tensor(joined, parts[RANK].npu())
    dist.all_gather(uneven, parts[RANK, : RANK + 1].npu())
    same(joined, parts.flatten())
    for rank in RANKS:
        same(listed[rank], parts[rank])
        same(uneven[rank], parts[rank, : rank + 1])


def reduce_scatter():
    parts = table(SIZE, 4)
    of_list, of_tensor = room(parts[0, 0]), room(parts[0, 0])
    dist.reduce_scatter(of_list, [part.npu() for part in parts[RANK]])
    dist.reduce_scatter_tensor(of_tensor, parts[RANK].flatten().npu())
    same(of_list, parts[:, RANK].sum(0))
    same(of_tensor, parts[:, RANK].sum(0))


def all_to_all():
    parts = table(SIZE, 4)
    listed, joined = [room(part) for part in parts[0]], room(parts[0])
    dist.all_to_all(listed, [part.npu() for part in parts[RANK]])
    dist.all_to_all_single(joined, parts[RANK].npu())
    same(listed, parts[:, RANK])
    same(joined, parts[:, RANK])
    sent = torch.cat([parts[RANK, rank, : rank + 1] for rank in RANKS])
    wanted = parts[:, RANK, : RANK + 1].flatten()
    uneven = room(wanted)
    dist.all_to_all_single(uneven, sent.npu(), [RANK + 1] * SIZE, [rank + 1 for rank in RANKS])
    same(uneven, wanted)


def point_to_point():
    parts = table(6)
    own = parts[RANK].npu()
    for send, receive in ((dist.send, dist.recv), (dist.isend, dist.irecv)):
        arrived = room(parts[0])
        calls = [(send, own, AFTER), (receive, arrived, BEFORE)]
        works = [call(tensor, peer) for call, tensor, peer in (calls[::-1] if RANK else calls)]
        for work in works if send is dist.isend else ():
            work.wait()
        same(arrived, parts[BEFORE])
    arrived = room(parts[0])
    batch = [dist.P2POp(dist.isend, own, AFTER), dist.P2POp(dist.irecv, arrived, BEFORE)]
    for work in dist.batch_isend_irecv(batch):
        work.wait()
    same(arrived, parts[BEFORE])


def coalescing():
    parts = table(2, 3)
    pair = [part.npu() for part in parts[RANK]]
    with dist._coalescing_manager(device=torch.device("npu", torch.npu.current_device())):
        for each in pair:
            dist.all_reduce(each)
    same(pair, parts.sum(0))


def groups():
    parts = table(3)
    for members in ([0, SIZE - 1], [SIZE - 1]):
        group, own = dist.new_group(members), parts[RANK].npu()
        if RANK in members:
            dist.all_reduce(own, group=group)
            same(own, parts[members].sum(0))
            dist.destroy_process_group(group)
    dist.barrier()


def beside_pytorchs_gloo():
    group, parts = dist.new_group(backend="gloo"), table(3)
    own = parts[RANK].clone()
    dist.all_reduce(own, group=group)
    same(own, parts.sum(0))


def objects():
    everyone = [{"rank": rank, "text": "x" * rank} for rank in RANKS]
    listed, shared, piece = [None] * SIZE, [everyone[RANK]], [None]
    gathered = [None] * SIZE if RANK == 0 else None
    dist.all_gather_object(listed, everyone[RANK])
    dist.broadcast_object_list(shared, 0)
    dist.scatter_object_list(piece, everyone if RANK == 0 else None, 0)
    dist.gather_object(everyone[RANK], gathered, 0)
    assert (listed, shared, piece) == (everyone, everyone[:1], [everyone[RANK]])
    assert gathered == (everyone if RANK == 0 else None)


def matmul_all_reduce():
    x, weight, bias = (table(*shape).half() for shape in ((2, 3, 8), (5, 8), (5,)))
    name = dist.group.WORLD._get_backend(torch.device("npu")).get_hccl_comm_name(RANK)
    wanted = (x @ weight.mT[:, None] + bias[:, None, None]).sum(0)
    own = x[RANK].npu(), weight[RANK].npu().T, name
    got = torch_npu.npu_mm_all_reduce_base(*own, bias=bias[RANK].npu())
    same(got, wanted)
    same(torch_npu.npu_mm_all_reduce_base(*own, bias=bias[RANK].npu(), x3=got), wanted * (SIZE + 1))


def matmul_scatter_and_gather():
    x, weight = (table(*shape).half() % 3 for shape in ((2 * SIZE, 256), (5, 256)))
    name = dist.group.WORLD._get_backend(torch.device("npu")).get_hccl_comm_name(RANK)
    own = x[RANK].npu(), weight[RANK].npu().T, name, SIZE
    for mode in ("ai_cpu", "aiv"):
        share = torch_npu.npu_mm_reduce_scatter_base(*own, comm_mode=mode)
        same(share, (x @ weight.mT).sum(0).chunk(SIZE)[RANK])
        product, gathered = torch_npu.npu_all_gather_base_mm(*own, comm_mode=mode)
        same(gathered, x.flatten(0, 1))
        same(product, x.flatten(0, 1) @ weight[RANK].T)


def data_parallel():
    """Each rank starts with other weights, and must end with rank 0's and the mean gradient."""
    torch.manual_seed(0)
    reference, inputs = torch.nn.Linear(4, 3), table(2, 4)
    torch.manual_seed(RANK)
    model = DistributedDataParallel(torch.nn.Linear(4, 3).npu())
    for _ in range(2):  # the second pass has rebuilt its buckets
        model(inputs[RANK].npu()).square().mean().backward()
        reference(inputs).square().mean().backward()
    for got, wanted in zip(model.parameters(), reference.parameters(), strict=True):
        torch.testing.assert_close(got.grad.cpu(), wanted.grad)


def _keep_summing(size):
    for _ in range(100):
        own = torch.ones(size).npu()
        dist.all_reduce(own)
        if own.cpu()[0] != SIZE:
            print("read a wrong sum", flush=True)


def killed():
    dist.barrier()
    if RANK == SIZE - 1:
        os.kill(os.getpid(), signal.SIGKILL)
    _keep_summing(4)


def mismatched():
    _keep_summing(4 + RANK)


if __name__ == "__main__":
    torch.npu.set_device(int(os.environ["LOCAL_RANK"]))
    dist.init_process_group("hccl")
    for name in sys.argv[1:]:
        globals()[name]()
        print(f"passed {name}\n", end="", flush=True)
    dist.destroy_process_group()
