import copy
from collections.abc import Callable
from functools import partial
from pathlib import Path

import mscred
import pytest
import torch
from parity import compute_relative_error
from torch import Tensor, distributed, nn, optim
from torch.nn.parallel import DistributedDataParallel

FRAMING = mscred.Framing((4, 8), 2)


def make_small_model(backend: str) -> mscred.Mscred:
    return mscred.Mscred(2, 3, 8, backend=backend).to(backend.split("-")[0])


def generate_batch(device: str) -> Tensor:
    return torch.rand(4, FRAMING.span(3), 6).to(device)


def compute_loss(model: nn.Module, rows: Tensor) -> Tensor:
    windows = FRAMING(rows)
    return (model(windows) - windows[:, -1]).square().mean()


def compute_gradients(model: nn.Module, loss: Tensor, retain: bool = False) -> Tensor:
    gradients = torch.autograd.grad(loss, list(model.parameters()), retain_graph=retain)
    return torch.cat([gradient.flatten() for gradient in gradients])


@pytest.mark.parametrize(
    "make_optimiser",
    [
        partial(optim.SGD, lr=0.2, momentum=0.5),
        partial(optim.AdamW, lr=3e-3, fused=True),
        partial(optim.LBFGS, max_iter=2, line_search_fn="strong_wolfe"),
    ],
)
def test_optimisers_reduce_loss(
    backend: str, device: str, make_optimiser: Callable[..., optim.Optimizer]
) -> None:
    model, rows = make_small_model(backend), generate_batch(device)
    optimiser = make_optimiser(model.parameters())

    def evaluate_loss() -> Tensor:
        optimiser.zero_grad()
        loss = compute_loss(model, rows)
        loss.backward()
        return loss.detach()

    losses = [optimiser.step(evaluate_loss) for _ in range(15)]
    assert losses[-1] < losses[0] / 2


def test_backward_twice_and_out_of_order(backend: str, device: str) -> None:
    model, rows = make_small_model(backend), generate_batch(device)
    expected = compute_gradients(model, compute_loss(model, rows))
    loss = compute_loss(model, rows)
    compute_gradients(model, compute_loss(model, rows.flip(1)))
    assert torch.equal(compute_gradients(model, loss, retain=True), expected)
    assert torch.equal(compute_gradients(model, loss), expected)


def test_threads_change_before_backward() -> None:
    model, rows = make_small_model("cpu"), generate_batch("cpu")
    expected = compute_gradients(model, compute_loss(model, rows))
    thread_count = torch.get_num_threads()
    loss = compute_loss(model, rows)
    torch.set_num_threads(thread_count + 3)
    actual = compute_gradients(model, loss)
    torch.set_num_threads(thread_count)
    assert torch.equal(actual, expected)


def test_chunked_scoring_matches_unchunked(
    backend: str, device: str, monkeypatch: pytest.MonkeyPatch
) -> None:
    model, frames = make_small_model(backend), FRAMING(torch.rand(50, 6).to(device))
    with torch.no_grad():
        expected = model(frames)
        monkeypatch.setattr("mscred._operators._MAX_SCORING_CHUNK_SIZE", (1, 1))
        actual = model(frames)
    assert actual.shape == expected.shape
    assert compute_relative_error(actual, expected) < (1e-2 if backend == "cuda-fused" else 1e-5)


def test_compile(backend: str, device: str) -> None:
    torch.compiler.reset()
    model = make_small_model(backend)
    compiled = torch.compile(compute_loss, fullgraph=True)
    for rows in (generate_batch(device), generate_batch(device)):
        expected = compute_gradients(model, compute_loss(model, rows))
        actual = compute_gradients(model, compiled(model, rows))
        assert compute_relative_error(actual, expected) < (
            1e-3 if backend == "cuda-fused" else 1e-5
        )


def test_compile_with_changing_shapes() -> None:
    layer = mscred.AttentionConvLstm(2)
    compiled = torch.compile(layer, backend="aot_eager", fullgraph=True)
    for batch in (2, 3, 4):
        x = torch.randn(batch, 2, 2, 3, 3)
        assert torch.equal(
            compute_gradients(layer, compiled(x).sum()), compute_gradients(layer, layer(x).sum())
        )


def test_meta_tensors() -> None:
    assert compute_loss(make_small_model("cpu").to("meta"), generate_batch("meta")).is_meta


@pytest.mark.parametrize("backend", mscred.BACKENDS[1:], indirect=True)
def test_cuda_graph(backend: str) -> None:
    """Capture fails on work in another stream, device synchronisation or a raw allocation."""
    model, rows = make_small_model(backend), generate_batch("cuda")
    side_stream = torch.cuda.Stream()
    side_stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side_stream):
        compute_gradients(model, compute_loss(model, rows))
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        actual = compute_gradients(model, compute_loss(model, rows))
    for _ in range(2):
        rows.copy_(generate_batch("cuda"))
        graph.replay()
        assert torch.equal(actual, compute_gradients(model, compute_loss(model, rows)))


def train_replica(rank: int, model: nn.Module, rows: Tensor, output_directory: Path) -> None:
    torch.set_num_threads(1)
    store = distributed.FileStore(str(output_directory / "store"), 2)
    distributed.init_process_group("gloo", store=store, rank=rank, world_size=2)
    replica = DistributedDataParallel(copy.deepcopy(model))
    torch.save(train_three_steps(replica, rows.chunk(2)[rank]), output_directory / f"{rank}.pt")
    distributed.destroy_process_group()


def train_three_steps(model: nn.Module, rows: Tensor) -> Tensor:
    """Returns the change in the parameters."""
    start = nn.utils.parameters_to_vector(model.parameters())
    optimiser = optim.SGD(model.parameters(), lr=0.1)
    for _ in range(3):
        optimiser.zero_grad()
        compute_loss(model, rows).backward()
        optimiser.step()
    return (nn.utils.parameters_to_vector(model.parameters()) - start).detach()


def test_two_processes_match_one(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    model, rows = make_small_model("cpu"), generate_batch("cpu")
    torch.multiprocessing.spawn(train_replica, (model, rows, tmp_path), nprocs=2)
    first, second = (torch.load(tmp_path / f"{rank}.pt") for rank in range(2))
    assert torch.equal(first, second)
    assert compute_relative_error(first, train_three_steps(model, rows)) < 1e-4
