"""The examples, on files of every format."""

import os
import subprocess
from typing import Any

import h5py
import netCDF4
import numpy as np
import safetensors.numpy
import zarr
from archive_case import TYPES, ArchiveCase

WIDTH, HEADS, LAYERS, WORDS, CONTEXT = 128, 2, 2, 101, 24


def run(program: str, *arguments: object, status: int = 0) -> str:
    command = [f"{os.environ['EXAMPLES']}/{program}", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == status, result
    return result.stdout + result.stderr


def made_up_weights() -> dict[str, Any]:
    shapes: dict[str, tuple[int, ...]] = {"ln_f": (WIDTH,)}
    for layer in range(LAYERS):
        shapes |= {
            f"h.{layer}.ln_1": (WIDTH,),
            f"h.{layer}.attn.c_attn": (WIDTH, 3 * WIDTH),
            f"h.{layer}.attn.c_proj": (WIDTH, WIDTH),
            f"h.{layer}.ln_2": (WIDTH,),
            f"h.{layer}.mlp.c_fc": (WIDTH, 4 * WIDTH),
            f"h.{layer}.mlp.c_proj": (4 * WIDTH, WIDTH),
        }
    named = {"wte.weight": (WORDS, WIDTH), "wpe.weight": (CONTEXT, WIDTH)}
    weights = {f"{name}.weight": shape for name, shape in shapes.items()}
    biases = {f"{name}.bias": shape[-1:] for name, shape in shapes.items()}
    rng = np.random.default_rng(7)
    return {
        name: rng.normal(1 if name in weights and len(shape) == 1 else 0, 0.1, shape)
        for name, shape in {**named, **weights, **biases}.items()
    }


def gpt2_logits(w: dict[str, Any], tokens: list[int], heads: int) -> Any:
    def linear(x: Any, name: str) -> Any:
        return x @ w[f"{name}.weight"] + w[f"{name}.bias"]

    def norm(x: Any, name: str) -> Any:
        unit = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)
        return unit * w[f"{name}.weight"] + w[f"{name}.bias"]

    def attend(q: Any, k: Any, v: Any) -> Any:
        shares = np.tril(np.exp(q @ k.T / np.sqrt(q.shape[1])))
        return shares / shares.sum(-1, keepdims=True) @ v

    x = w["wte.weight"][tokens] + w["wpe.weight"][: len(tokens)]
    for h in (f"h.{layer}" for layer in range(LAYERS)):
        parts = np.split(linear(norm(x, f"{h}.ln_1"), f"{h}.attn.c_attn"), 3 * heads, -1)
        mixed = np.hstack([attend(*parts[head::heads]) for head in range(heads)])
        x = x + linear(mixed, f"{h}.attn.c_proj")
        y = linear(norm(x, f"{h}.ln_2"), f"{h}.mlp.c_fc")
        gelu = y * (1 + np.tanh(np.sqrt(2 / np.pi) * (y + 0.044715 * y**3))) / 2
        x = x + linear(gelu, f"{h}.mlp.c_proj")
    return norm(x, "ln_f") @ w["wte.weight"].T


class Examples(ArchiveCase):
    def test_statistics_do_not_depend_on_the_format(self) -> None:
        a = np.random.default_rng(1).normal(size=(3000, 5)).astype("f4")
        folder = self.folder
        np.save(folder / "a.npy", a)
        np.savez_compressed(folder / "a.npz", a=a, other=1)
        safetensors.numpy.save_file({"a": a}, folder / "a.safetensors")
        zarr.create_array(folder / "a.zarr", data=a, chunks=(77, 2))
        with h5py.File(folder / "a.h5", "w") as file:
            file.create_dataset("g/a", data=a, chunks=(100, 3), compression="gzip")
        out = folder / "out.npy"
        for program, *rest in (("describe",), ("npy_stats", "0"), ("standardize", str(out))):
            expected = run(program, folder / "a.npy", *rest)
            for name in ("a.npz/a", "a.safetensors", "a.zarr", "a.h5/g/a"):
                self.assertEqual(run(program, folder / name, *rest), expected, name)
        self.assertIn("a.npz/other", run("describe", folder / "a.npz", status=1))

    def test_standardize_replaces_no_archive(self) -> None:
        path = self.folder / "a.npz"
        np.savez(path, a=np.eye(3), other=1)
        before = path.read_bytes()
        self.assertIn("OUT.npy", run("standardize", path / "a", path, status=2))
        self.assertEqual(path.read_bytes(), before)

    def test_a_missing_name_lists_the_others(self) -> None:
        zarr.open_group(self.folder / "2.zarr", zarr_format=2).create_array("sst", data=np.eye(2))
        zarr.open_group(self.folder / "3.zarr", zarr_format=3).create_array("sst", data=np.eye(2))
        with h5py.File(self.folder / "OCEAN.H5", "w") as file:
            file["sst"] = np.eye(2)
        for name in ("2.zarr", "3.zarr", "OCEAN.H5"):
            self.assertIn("'sst'", run("describe", self.folder / name / "salt", status=1))

    def test_statistics_unpack_netcdf(self) -> None:
        path = self.folder / "ocean.nc"
        with netCDF4.Dataset(path, "w") as file:
            file.createDimension("x", 50)
            sst = file.createVariable("sst", "i2", ("x",), fill_value=-999)
            sst.scale_factor, sst.add_offset = 0.01, 20.0
            sst[:40] = np.linspace(3, 30, 40)
            np.save(self.folder / "sst.npy", sst[:].filled(np.nan))
        self.assertEqual(run("describe", path / "sst"), run("describe", self.folder / "sst.npy"))

    def test_decoder_agrees_with_numpy(self) -> None:
        path, out = self.folder / "tiny.safetensors", self.folder / "logits.npy"
        tokens = [5, 100, 0, 17, 17, 64]
        for prefix, dtype, heads in (("", "f32", HEADS), ("transformer.", "bf16", 4)):
            stored = {name: a.astype(TYPES[dtype]) for name, a in made_up_weights().items()}
            safetensors.numpy.save_file({prefix + name: a for name, a in stored.items()}, path)
            options = [f"--logits={out}"] + ([] if heads == HEADS else [f"--heads={heads}"])
            following = run("decoder", path, *options, *tokens).split("next:")[1].split()
            exact = {name: a.astype("f8") for name, a in stored.items()}
            expected = gpt2_logits(exact, tokens + [int(token) for token in following], heads)
            np.testing.assert_allclose(np.load(out), expected[: len(tokens)], rtol=0, atol=2e-5)
            self.assertEqual([str(n) for n in expected.argmax(1)[len(tokens) - 1 : -1]], following)
        self.assertIn("tokens below 101", run("decoder", path, WORDS, status=2))
