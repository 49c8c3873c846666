"""safetensors files, against the library of that name."""

import json
import struct
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from archive_case import ArchiveCase, every_type, random_bits


def tensor(begin: int = 0, end: int = 8, dtype: Any = "F32", shape: Any = (2,)) -> dict[str, Any]:
    return {"dtype": dtype, "shape": shape, "data_offsets": [begin, end]}


class Safetensors(ArchiveCase):
    def saved(self, arrays: dict[str, Any]) -> Path:
        path = self.folder / "theirs.safetensors"
        safetensors.numpy.save_file(arrays, path, metadata={"format": "np", "shape": "none"})
        return path

    def made(self, header: object, data: bytes = bytes(16)) -> Path:
        text = (header if isinstance(header, str) else json.dumps(header)).encode()
        path = self.folder / "made.safetensors"
        path.write_bytes(struct.pack("<Q", len(text)) + text + data)
        return path

    def test_every_type_both_ways(self) -> None:
        arrays = every_type("c128") | {'a "b"/\\é.温度': np.arange(3)}
        path = self.saved(arrays)
        self.assert_holds(path, arrays)
        self.assertEqual(self.names(path), sorted(arrays))
        ours = safetensors.numpy.load_file(self.copy(path, "ours.safetensors"))
        self.assertCountEqual(ours, arrays)
        for name, a in arrays.items():
            self.assert_same(ours[name], a, name)

    def test_saved_tensors_are_aligned(self) -> None:
        arrays = {f"{size}": random_bits(f"u{size}", (3,)) for size in (1, 2, 4, 8)}
        contents = self.copy(self.saved(arrays), "ours.safetensors").read_bytes()
        start = 8 + struct.unpack("<Q", contents[:8])[0]
        for size, entry in json.loads(contents[8:start]).items():
            self.assertEqual((start + entry["data_offsets"][0]) % int(size), 0)

    def test_views_are_saved_in_row_major_order(self) -> None:
        a = random_bits("f4", (5, 7))
        for view, expected in (("transposed", a.T), ("broadcast", np.broadcast_to(a[0], a.shape))):
            ours = self.copy(self.saved({"a": a}), "ours.safetensors", view)
            self.assert_same(safetensors.numpy.load_file(ours)["a"], expected)

    def test_no_tensors(self) -> None:
        ours = self.copy(self.saved({}), "ours.safetensors")
        self.assertEqual(safetensors.numpy.load_file(ours), {})

    def test_any_alignment(self) -> None:
        a = random_bits("f8", (1000,))
        for shift in range(8):
            header = {
                "pad": tensor(0, shift, "U8", [shift]),
                "a": tensor(shift, shift + a.nbytes, "F64", a.shape),
            }
            self.assert_same(self.read(self.made(header, bytes(shift) + a.tobytes()), "a"), a)

    def test_an_unknown_type_hides_nothing(self) -> None:
        deep = tensor(12, 16, shape=[1] * 17)
        path = self.made({"a": tensor(), "small": tensor(8, 12, "F8_E4M3", [4]), "deep": deep})
        self.assertEqual(self.names(path), ["a", "deep", "small"])
        self.assert_same(self.read(path, "a"), np.zeros(2, "f4"))
        with self.refused(path, "'small'", "F8_E4M3"):
            self.read(path, "small")
        with self.refused(path, "'deep'", "16 axes"):
            self.read(path, "deep")
        with self.refused(path, "no array 'b'", "'a', 'deep', 'small'"):
            self.read(path, "b")

    def test_bad_headers(self) -> None:
        one = json.dumps(tensor())
        cases: list[tuple[object, str]] = [
            ({"a": tensor(), "b": tensor(4, 12)}, "'b': its bytes overlap those of 'a'"),
            ({"a": tensor(), "b": tensor()}, "overlap"),
            ({"a": tensor(12, 20)}, "'a': its offsets 12 and 20 reach past"),
            ({"a": tensor(8, 0)}, "wrong order"),
            ({"a": tensor(0, 12)}, "do not match"),
            ({"a": tensor(0, 0, shape=[2**62, 4])}, "do not match"),
            ({"a": tensor(0, 2**64 - 1)}, "whole numbers"),
            ({"a": tensor(shape=[-2])}, "whole numbers"),
            ({"a": tensor(shape=[2.0])}, "whole numbers"),
            ({"a": tensor(shape=[[2]])}, "whole numbers"),
            ({"a": tensor(shape=2)}, "whole numbers"),
            ({"a": tensor(shape=[1] * 10**5)}, "too long"),
            ({"a": tensor(dtype=7)}, "not a string"),
            ({"a": {"dtype": "F32", "shape": [2]}}, "data_offsets"),
            ({"a": 1}, "not a JSON object"),
            ([], "not a JSON object"),
            (f'{{"a": {one}, "a": {one}}}', "twice"),
            ('{"a": {', "not valid JSON"),
            ("", "not valid JSON"),
            ('{"__metadata__": ' + "[" * 10**6, "nested"),
        ]
        for header, cause in cases:
            path = self.made(header)
            with self.subTest(cause), self.refused(path, cause):
                self.names(path)

    def test_bad_lengths(self) -> None:
        path = self.folder / "bad.safetensors"
        for contents, cause in (
            (b"", "empty"),
            (b"\2\0\0", "cut short"),
            (struct.pack("<Q", 3) + b"{}", "cut short"),
            (struct.pack("<Q", 2**64 - 1) + b"{}", "not a safetensors file"),
        ):
            path.write_bytes(contents)
            with self.refused(path, cause):
                self.names(path)
        with path.open("wb") as file:
            file.write(struct.pack("<Q", 2**30))
            file.truncate(2**31)
        with self.refused(path, "the limit is 100000000"):
            self.names(path)
