"""Column statistics of compressed arrays: Ingot against a NumPy loop over zarr-python and h5py."""

import argparse
import itertools
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import zarr

COLUMNS = 64
CHUNK = (10_000, COLUMNS)
DISTINCT = 7
# NumPy reduces long rows faster, so the loop takes so many rows as one.
FOLD = 40


def readings() -> Any:
    """The first chunks: noisy sensors with 2 decimals, which compress as measurements do."""
    noise = np.random.default_rng(1).normal(size=(DISTINCT * CHUNK[0], COLUMNS))
    return np.round(20 + np.arange(COLUMNS) + 3 * noise, 2).astype("f4")


def write_zarr(path: Path, chunks: int) -> None:
    """With zarr-python's default codec, zstd."""
    array = zarr.create_array(path, shape=(chunks * CHUNK[0], COLUMNS), chunks=CHUNK, dtype="f4")
    array[: DISTINCT * CHUNK[0]] = readings()
    stored = [(path / f"c/{i}/0").read_bytes() for i in range(DISTINCT)]
    for i in range(DISTINCT, chunks):
        (path / f"c/{i}").mkdir()
        (path / f"c/{i}/0").write_bytes(stored[i % DISTINCT])


def write_hdf5(path: Path, chunks: int) -> None:
    """With shuffle and gzip, as netCDF-4 compresses."""
    shape = (chunks * CHUNK[0], COLUMNS)
    with h5py.File(path, "w") as file:
        table = file.create_dataset(
            "table", shape, "f4", chunks=CHUNK, compression="gzip", shuffle=True
        )
        table[: DISTINCT * CHUNK[0]] = readings()
        file.flush()
        stored = [table.id.read_direct_chunk((i * CHUNK[0], 0))[1] for i in range(DISTINCT)]
        for i in range(DISTINCT, chunks):
            table.id.write_direct_chunk((i * CHUNK[0], 0), stored[i % DISTINCT])


def blocks_of(path: Path) -> Iterator[Any]:
    if path.is_dir():
        array = zarr.open_array(path, mode="r")
        yield from (array.get_block_selection((i, 0)) for i in range(array.cdata_shape[0]))
        return
    with h5py.File(path, "r") as file:
        table, block = file["table"], np.empty(CHUNK, "f4")
        for part in table.iter_chunks():
            table.read_direct(block, part)
            yield block


def numpy_statistics(path: Path) -> Any:
    """Sums about the first row, in f32 within a chunk and in f64 between chunks."""
    blocks = (block.reshape(-1, FOLD * COLUMNS) for block in blocks_of(path))
    first = next(blocks)
    origin = np.tile(first[0, :COLUMNS], FOLD)
    low, high, centred = origin.copy(), origin.copy(), np.empty_like(first)
    sums, squares, rows = np.zeros(origin.size), np.zeros(origin.size), 0
    for block in itertools.chain([first], blocks):
        np.minimum(low, block.min(axis=0), out=low)
        np.maximum(high, block.max(axis=0), out=high)
        np.subtract(block, origin, out=centred)
        sums += centred.sum(axis=0)
        squares += np.einsum("ij,ij->j", centred, centred)
        rows += CHUNK[0]
    mean, square = (each.reshape(FOLD, -1).sum(axis=0) / rows for each in (sums, squares))
    extremes = low.reshape(FOLD, -1).min(axis=0), high.reshape(FOLD, -1).max(axis=0)
    return np.array([origin[:COLUMNS] + mean, np.sqrt(square - mean**2), *extremes])


def measure(program: Path, path: Path, rounds: int) -> tuple[float, float, float]:
    """The median seconds of the loop and of Ingot's whole process, which take turns, and MiB."""
    loop, ingot, resident = [], [], 0.0
    for _ in range(rounds):
        start = time.perf_counter()
        expected = numpy_statistics(path)
        middle = time.perf_counter()
        *lines, kibibytes = subprocess.check_output([program, path], text=True).splitlines()
        ingot.append(time.perf_counter() - middle)
        loop.append(middle - start)
        resident = max(resident, int(kibibytes) / 1024)
        np.testing.assert_allclose(np.loadtxt(lines), expected, rtol=1e-5)
    return statistics.median(loop), statistics.median(ingot), resident


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("gigabytes", type=float, nargs="*", default=[1, 10])
    parser.add_argument("--folder", default="build", help="needs 0.8 of the largest size")
    parser.add_argument("--formats", nargs="+", choices=["Zarr", "HDF5"], default=["Zarr", "HDF5"])
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    print("| Format | GB | Stored, GB | NumPy loop, s | Ingot, s | Speed over the loop |", end="")
    print(" Resident, MiB |\n|---|---|---|---|---|---|---|")
    for name, gigabytes in itertools.product(options.formats, options.gigabytes):
        with tempfile.TemporaryDirectory(dir=options.folder) as folder:
            path = Path(folder, "table")
            chunks = max(round(gigabytes * 1e9 / (4 * CHUNK[0] * COLUMNS)), DISTINCT)
            (write_zarr if name == "Zarr" else write_hdf5)(path, chunks)
            stored = sum(each.stat().st_size for each in Path(folder).rglob("*")) / 1e9
            # Otherwise the system would write the files out during the first round.
            subprocess.check_call(["sync", "--file-system", folder])
            loop, ingot, resident = measure(options.program, path, options.rounds)
        print(f"| {name} | {gigabytes:g} | {stored:.1f} | {loop:.2f} | {ingot:.2f} |", end="")
        print(f" {loop / ingot:.2f} | {resident:.0f} |", flush=True)


if __name__ == "__main__":
    main()
