import re
import subprocess
from pathlib import Path

import h5py
import mscred
import pytest
import torch
from parity import compute_relative_error

ROOT = Path(__file__).parents[2]
PROGRAM = ROOT / "build/bin/mscred"


def run_mscred(*arguments: object) -> None:
    subprocess.run([PROGRAM, *map(str, arguments)], check=True)


@pytest.fixture(autouse=True)
def generate_data(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    run_mscred("generate", "data.csv", "--sensors", 6, "--rows", 800)


def train_model(*options: object) -> None:
    run_mscred("train", "data.csv", "--model", "model.h5", "--backend", "cpu", *options)


def assert_matches_mscred_tensors(
    model: mscred.Mscred, framing: mscred.Framing, *options: object
) -> None:
    run_mscred("tensors", "data.csv", "--model", "model.h5", "--out", "tensors.h5", *options)
    with h5py.File("tensors.h5") as file:
        end = int(file.attrs["window_end"]) + 1
        prepared, observed, reconstructed = (
            torch.from_numpy(file[name][()]) for name in ("prepared", "observed", "reconstructed")
        )
    frames = framing(prepared[end - framing.span(model.steps) : end])
    assert compute_relative_error(frames[-1].permute(1, 2, 0), observed) < 1e-5
    assert compute_relative_error(model.cpu()(frames)[0].permute(1, 2, 0), reconstructed) < 1e-5


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_workbench_model_loads(preset: str) -> None:
    train_model("--preset", preset, "--width", 8, "--epochs", 2)
    assert_matches_mscred_tensors(*mscred.load_model("model.h5"), "--row", 400)


@pytest.mark.parametrize("correlation", [False, True])
def test_weights_file_preserves_settings(correlation: bool) -> None:
    model = mscred.Mscred(scales=2, steps=4, width=4, selu_output=not correlation)
    framing = mscred.Framing((7, 19), 3, correlation)
    mscred.save_weights(model, framing, "weights.h5")
    assert mscred.load_model("weights.h5")[1] == framing
    train_model("--init-weights", "weights.h5", "--epochs", 0)
    assert_matches_mscred_tensors(model, framing)


@pytest.mark.parametrize("name", ["v1-default", "v1-paper", "v2-default", "v3-default"])
def test_all_formats_load_with_their_stored_weights(name: str) -> None:
    path = ROOT / f"tests/io/model/fixtures/{name}.h5"
    model, framing = mscred.load_model(path)
    assert framing.correlation == name.endswith("default")
    with h5py.File(path) as file:
        assert framing.lengths == tuple(file["settings/scales"])
        for key, parameter in model.state_dict().items():
            stored = torch.from_numpy(file["weights"][key][()])
            assert torch.equal(
                parameter, stored.permute(3, 2, 0, 1) if stored.dim() > 1 else stored
            )


def test_weights_file_is_not_bound_by_the_workbench_limits() -> None:
    model = mscred.Mscred(scales=1, width=129, selu_output=True)
    framing = mscred.Framing((20_000,), 15_000, correlation=True)
    mscred.save_weights(model, framing, "weights.h5")
    loaded_model, loaded_framing = mscred.load_model("weights.h5")
    assert loaded_framing == framing and loaded_model.selu_output
    assert all(map(torch.equal, loaded_model.parameters(), model.parameters()))


@pytest.mark.parametrize(
    ("width", "cause"), [(5, "encoder.0.weight"), (0, "width"), (60_000, "width"), (2**30, "width")]
)
def test_rejects_weights_of_another_width(width: int, cause: str) -> None:
    mscred.save_weights(mscred.Mscred(width=4), mscred.Framing(), "weights.h5")
    with h5py.File("weights.h5", "r+") as file:
        file["settings"].attrs["width"] = width
    with pytest.raises(ValueError, match=f"Cannot load weights.h5.*{cause}"):
        mscred.load_model("weights.h5")


def test_documented_example_learns_and_opens_in_the_workbench() -> None:
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/pytorch.md").read_text(), re.S)
    namespace: dict = {}
    exec(example, namespace)
    assert namespace["errors"].mean() < namespace["frames"].square().mean() / 4
    train_model("--init-weights", "weights.h5", "--epochs", 0)
    assert_matches_mscred_tensors(namespace["model"], namespace["framing"])


def test_rejects_corrupt_files_and_preserves_models() -> None:
    train_model("--epochs", 0)
    file_image = bytearray(Path("model.h5").read_bytes())
    with pytest.raises(FileExistsError):
        mscred.save_weights(*mscred.load_model("model.h5"), "model.h5")
    assert Path("model.h5").read_bytes() == file_image

    file_image[len(file_image) // 2] ^= 1
    Path("flipped.h5").write_bytes(file_image)
    Path("short.h5").write_bytes(file_image[:5000])
    Path("empty.h5").touch()
    for name in ("flipped.h5", "short.h5", "empty.h5", "data.csv"):
        with pytest.raises(ValueError, match=f"Cannot load {name}"):
            mscred.load_model(name)
