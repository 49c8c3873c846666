"""What the tests of each format share: the driver, a folder, and arrays of every type."""

import os
import subprocess
import tempfile
import unittest
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np

Array = Any

TYPES = {
    "boolean": np.dtype("?"),
    "bf16": np.dtype(ml_dtypes.bfloat16),
    **{f"{kind}{8 * size}": np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)},
    **{f"f{8 * size}": np.dtype(f"f{size}") for size in (2, 4, 8)},
    **{f"c{8 * size}": np.dtype(f"c{size}") for size in (8, 16)},
}
SHAPES = [(), (0,), (3, 0, 2), (3, 5, 7)]


def random_bits(dtype: Any, shape: tuple[int, ...]) -> Array:
    """NaNs with payloads are among them."""
    dtype, rng = np.dtype(dtype), np.random.default_rng([len(shape), *shape])
    if dtype.kind == "b":
        return np.asarray(rng.random(shape) < 0.5)
    return np.frombuffer(rng.bytes(int(np.prod(shape)) * dtype.itemsize), dtype).reshape(shape)


def every_type(*absent: str) -> dict[str, Array]:
    return {
        f"{name}_{number}": random_bits(dtype, shape)
        for name, dtype in TYPES.items()
        if name not in absent
        for number, shape in enumerate(SHAPES)
    }


def native(a: Array) -> Array:
    a = np.asarray(a)
    return a if a.dtype.isnative else a.byteswap().view(a.dtype.newbyteorder())


class IoError(Exception):
    """Ingot's."""


class ResourceError(Exception):
    """Ingot's, as for a chunk that is larger than the driver's memory limit."""


class ArchiveCase(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.raw = self.folder / "elements.raw"
        self.driver = self.enterContext(
            subprocess.Popen(
                os.environ["DRIVER"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                encoding="utf-8",
                errors="surrogateescape",
            )
        )

    def ask(self, *request: object) -> list[str]:
        assert self.driver.stdin and self.driver.stdout
        print(*request, sep="\t", file=self.driver.stdin, flush=True)
        status, *answer = self.driver.stdout.readline().removesuffix("\n").split("\t")
        if status == "IoError":
            raise IoError(*answer)
        if status == "ResourceError":
            raise ResourceError(*answer)
        self.assertEqual(status, "ok", answer)
        return answer

    def dumped(self, *request: object) -> Array:
        answer = self.ask(*request, self.raw)
        if not answer:
            return None
        a = np.fromfile(self.raw, TYPES[answer[0]]).reshape([int(n) for n in answer[1:]])
        self.raw.unlink()  # replacing it would wait for the disk
        return a

    def names(self, path: Path) -> list[str]:
        return self.ask("names", path)

    def read(self, path: Path, name: str, view: str = "whole") -> Array:
        return self.dumped("read", path, name, view)

    def copy(self, path: Path, to: str, view: str = "whole", compress: bool = False) -> Path:
        self.ask("copy", path, self.folder / to, view, compress)
        return self.folder / to

    def assert_same(self, got: Array, expected: Array, label: object = None) -> None:
        got, expected = np.asarray(got), native(expected)
        self.assertEqual((got.dtype, got.shape), (expected.dtype, expected.shape), label)
        self.assertTrue(got.tobytes() == expected.tobytes(), label)

    def assert_holds(self, path: Path, arrays: dict[str, Array]) -> None:
        self.assertCountEqual(self.names(path), arrays)
        for name, a in arrays.items():
            self.assert_same(self.read(path, name), a, name)

    @contextmanager
    def refused(self, path: Path, *words: str) -> Iterator[None]:
        with self.assertRaises(IoError) as caught:
            yield
        for word in (str(path), *words):
            self.assertIn(word, str(caught.exception))

    def assert_survives_damage(self, path: Path, names: list[str]) -> None:
        """Inverts one byte at a time, but for those amid zeros, which are unused room."""
        sound, refusals = path.read_bytes(), 0
        for at in range(len(sound)):
            if not any(sound[max(at - 6, 0) : at + 3]):
                continue
            path.unlink()
            path.write_bytes(sound[:at] + bytes([sound[at] ^ 0xFF]) + sound[at + 1 :])
            try:
                self.names(path)
                for name in names:
                    self.read(path, name, "last")
            except (IoError, ResourceError) as error:
                self.assertIn(str(path), str(error))
                refusals += 1
        self.assertGreater(refusals, 100)
