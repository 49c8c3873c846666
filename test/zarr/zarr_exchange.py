"""Ingot reads what zarr-python and xarray write as zarr-python does, and it reads Ingot's."""

import itertools
import json
import math
import os
import subprocess
import sys
import tempfile
import unittest
import warnings
from pathlib import Path
from typing import Any

import numcodecs
import numpy as np
import xarray
import zarr
from zarr import codecs

TYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]
SHAPE = (7, 10, 9)
CHUNKS = (3, 4, 5)
NUMBERS = itertools.count()


def pattern(code: str, shape: tuple[int, ...] = SHAPE) -> Any:
    """Random bits, so that a wrong byte order or layout shows."""
    dtype = np.dtype(code)
    data = np.random.default_rng(1).bytes(math.prod(shape) * dtype.itemsize)
    values = np.frombuffer(data, "u1") > 127 if code == "?" else np.frombuffer(data, dtype)
    return values.reshape(shape)


def new_path() -> str:
    return f"{next(NUMBERS)}.zarr"


def ask(*words: object) -> str:
    assert copier.stdin is not None and copier.stdout is not None
    print(*words, file=copier.stdin, flush=True)
    answer: str = copier.stdout.readline()
    assert answer, "the program has ended"
    return answer.strip()


class Exchange(unittest.TestCase):
    def assert_same(self, got: Any, expected: Any) -> None:
        expected = np.asarray(expected)
        expected = expected.astype(expected.dtype.newbyteorder("="))
        if expected.dtype.kind in "Mm":
            expected = expected.view("i8")
        self.assertEqual((got.dtype, got.shape), (expected.dtype, expected.shape))
        self.assertEqual(got.tobytes(), expected.tobytes())

    def assert_read_alike(self, path: str) -> None:
        self.assertEqual(ask(path, "out.npy"), "")
        self.assert_same(np.load("out.npy"), zarr.open_array(path)[...])

    def check(self, data: Any, part: Any = ..., **options: Any) -> str:
        """Writes that part of the data, and leaves the rest missing."""
        path = new_path()
        with self.subTest(dtype=data.dtype, **options):
            array = zarr.create_array(path, shape=data.shape, dtype=data.dtype, **options)
            array[part] = data[part]
            self.assert_read_alike(path)
        return path

    def test_types_and_shapes(self) -> None:
        for code, version in itertools.product([*TYPES, "M8[ns]", "m8[s]"], [2, 3]):
            self.check(pattern(code), np.s_[:4], chunks=(4, 6, 9), zarr_format=version)
        for shape, version in itertools.product([(), (0,), (3, 0), (1,), (700, 900)], [2, 3]):
            self.check(pattern("f4", shape), zarr_format=version)

    def test_byte_orders(self) -> None:
        for code in ["i2", "u4", "f8", "c8", "c16"]:
            self.check(
                pattern(">" + code), np.s_[:4], chunks=(4, 6, 9), zarr_format=2, fill_value=3
            )
            self.check(pattern(code), serializer=codecs.BytesCodec(endian="big"))

    def test_codecs(self) -> None:
        data = np.arange(math.prod(SHAPE), dtype="i4").reshape(SHAPE)
        blosc = itertools.product(["blosclz", "lz4", "lz4hc", "zlib", "zstd"], [0, 1, 2])
        for compressor in [
            None,
            numcodecs.Zstd(),
            numcodecs.Zstd(19, checksum=True),
            numcodecs.GZip(),
            numcodecs.Zlib(0),
            *(numcodecs.Blosc(name, shuffle=shuffle) for name, shuffle in blosc),
        ]:
            self.check(data, chunks=(4, 10, 9), zarr_format=2, compressors=compressor)
        zstd, gzip, crc = codecs.ZstdCodec(), codecs.GzipCodec(), codecs.Crc32cCodec()
        zlib = {"name": "numcodecs.zlib", "configuration": {"level": 1}}
        chains: list[Any] = [[], [gzip], [codecs.BloscCodec()], [zlib], [crc], [zstd, crc]]
        for chain in [*chains, [crc, zstd], [gzip, crc, zstd, gzip]]:
            for values in [data, pattern("u1")]:
                self.check(values, chunks=(4, 10, 9), compressors=chain)

    def test_orders_and_names(self) -> None:
        data = pattern("i2")
        for order, separator in itertools.product("CF", "./"):
            keys = {"name": "v2", "separator": separator}
            self.check(data, chunks=CHUNKS, zarr_format=2, order=order, chunk_key_encoding=keys)
        for name, separator in itertools.product(["default", "v2"], "./"):
            keys = {"name": name, "separator": separator}
            self.check(data, chunks=CHUNKS, chunk_key_encoding=keys)
            self.check(pattern("i2", ()), chunk_key_encoding=keys)
        for axes in itertools.permutations(range(3)):
            self.check(data, chunks=CHUNKS, filters=[codecs.TransposeCodec(order=axes)])
        turns = [codecs.TransposeCodec(order=axes) for axes in [(1, 2, 0), (0, 2, 1)]]
        self.check(data, chunks=CHUNKS, filters=turns)

    def test_shards(self) -> None:
        data, turn = pattern("f4"), codecs.TransposeCodec(order=(1, 2, 0))
        for part, place in itertools.product([..., np.s_[:2, 3:6]], ["start", "end"]):
            shards = {"shape": (6, 8, 5), "index_location": place}
            self.check(data, part, chunks=CHUNKS, shards=shards, fill_value=7)
        self.check(data, chunks=CHUNKS, shards=(6, 8, 10), filters=[turn], compressors=None)
        plain = codecs.ShardingCodec(chunk_shape=(2, 2, 2), index_codecs=[codecs.BytesCodec()])
        self.check(data, chunks=(4, 6, 8), serializer=plain, compressors=None)
        uneven = codecs.ShardingCodec(chunk_shape=(2, 3, 6), codecs=[turn, codecs.BytesCodec()])
        self.check(data, chunks=(6, 6, 6), filters=[turn], serializer=uneven, compressors=None)

    def test_fill_values(self) -> None:
        reals: list[object] = ["NaN", "Infinity", "-Infinity", -0.0, 0.1, 3, 1e-7, math.nan]
        fills: dict[str, list[object]] = {
            "?": [True, False],
            "i1": [-128, 127, 3.0],
            "i8": [-(2**63), 2**63 - 1],
            "u8": [2**64 - 1],
            "f2": reals,
            "f4": reals,
            "f8": reals,
            "c8": [["NaN", -0.0], [1.5, "-Infinity"]],
            "c16": [[0.1, 2]],
            "M8[s]": ["NaT", 5],
        }
        bits: dict[str, list[object]] = {
            "f2": ["0x3c01"],
            "f4": ["0xffc00001", "0x80000000"],
            "f8": ["0x7ff8000000000005"],
            "c8": [["0x7fc00002", 1]],
        }
        for version, name in [(2, ".zarray"), (3, "zarr.json")]:
            for code, values in fills.items():
                path = self.check(pattern(code, (5,)), np.s_[:2], chunks=(2,), zarr_format=version)
                file = Path(path, name)
                for fill in values + ([None] if version == 2 else bits.get(code, [])):
                    file.write_text(json.dumps(json.loads(file.read_text()) | {"fill_value": fill}))
                    with self.subTest(version=version, code=code, fill=fill):
                        self.assert_read_alike(path)

    def test_xarray(self) -> None:
        field = xarray.DataArray(pattern("f4"), dims=["time", "y", "x"])
        field.attrs = {"valid": [-math.inf, math.nan], "note": 'a "}," \\ \u00b0C'}
        times = np.arange("2020-01-01", "2020-01-08", dtype="M8[D]").astype("M8[ns]")
        dataset = xarray.Dataset({"sst": field, "land": field > 0, "depth": 2.5}, {"time": times})
        for version in [2, 3]:
            path = new_path()
            dataset.to_zarr(path, zarr_format=version)
            dataset.to_zarr(path, group="old", zarr_format=version)
            for name in ["sst", "land", "depth", "time", "old/sst"]:
                self.assert_read_alike(f"{path}/{name}")
            for wrong in [path, f"{path}/salt"]:
                self.assertRegex(ask(wrong, "out.npy"), "'depth', 'land', 'old/depth', .* 'time'$")

    def test_what_ingot_lacks_is_named(self) -> None:
        cases: list[tuple[str, dict[str, Any]]] = [
            ("string", {"dtype": str}),
            ("<U3", {"dtype": "U3", "zarr_format": 2}),
            ("lzma", {"dtype": "i4", "zarr_format": 2, "compressors": numcodecs.LZMA()}),
            ("delta", {"dtype": "i4", "zarr_format": 2, "filters": [numcodecs.Delta("i4")]}),
        ]
        for word, options in cases:
            zarr.create_array(path := new_path(), shape=(3,), **options)
            self.assertRegex(ask(path, "out.npy"), f"{path}.*{word}")

    def test_saves(self) -> None:
        names = itertools.cycle(["zstd", "blosc", "gzip", "none"])
        cases: list[tuple[Any, tuple[int, ...]]] = [(pattern(code), (4, 6, 9)) for code in TYPES]
        cases += [(pattern("f4", shape), ()) for shape in [(), (0,), (3, 0), (1,)]]
        cases += [(np.arange(630_000).reshape(700, 900), ())] * 4
        for (data, chunks), codec in zip(cases, names, strict=False):
            with self.subTest(dtype=data.dtype, shape=data.shape, codec=codec):
                np.save("in.npy", data)
                self.assertEqual(ask("in.npy", path := new_path(), codec, *chunks), "")
                array = zarr.open_array(path)
                self.assert_same(np.asarray(array[...]), data)
                written = [each.to_dict()["name"] for each in array.compressors]
                self.assertEqual(written, [] if codec == "none" else [codec])
                self.assertEqual(array.chunks[: len(chunks)], chunks)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    program = Path(sys.argv.pop(1)).resolve()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        pipe = subprocess.PIPE
        with subprocess.Popen(program, stdin=pipe, stdout=pipe, text=True) as copier:
            unittest.main(warnings="ignore")
