""".npz files, against NumPy and Python's zipfile."""

import io
import struct
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from archive_case import ArchiveCase, every_type, random_bits

# Of the fields in an entry of a zip file's directory.
FLAGS, CRC, STORED_SIZE, SIZE, OFFSET = 8, 16, 20, 24, 42


def npy(a: Any) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, a)
    return buffer.getvalue()


def patch(path: Path, field: int, value: int) -> None:
    """Changes the directory's last entry."""
    contents = bytearray(path.read_bytes())
    struct.pack_into("<I", contents, contents.rindex(b"PK\1\2") + field, value)
    path.write_bytes(contents)


class Npz(ArchiveCase):
    def saved(self, arrays: dict[str, Any], compress: bool = False) -> Path:
        path = self.folder / "theirs.npz"
        (np.savez_compressed if compress else np.savez)(path, **arrays)
        return path

    def zipped(self, members: dict[str, bytes], method: int = zipfile.ZIP_DEFLATED) -> Path:
        path = self.folder / "made.npz"
        with zipfile.ZipFile(path, "w", method) as archive:
            for name, contents in members.items():
                archive.writestr(name, contents)
        return path

    def test_every_type_both_ways(self) -> None:
        arrays = every_type("bf16") | {"group/température": np.arange(3)}
        for compress in (False, True):
            path = self.saved(arrays, compress)
            self.assert_holds(path, arrays)
            self.assertEqual(self.names(path), list(arrays))
            ours = self.copy(path, "ours.npz", compress=compress)
            with np.load(ours) as loaded:
                self.assertEqual(loaded.files, list(arrays))
                self.assertEqual(loaded.zip.infolist()[0].compress_type, 8 if compress else 0)
                for name, a in arrays.items():
                    self.assert_same(loaded[name], a, name)

    def test_large_members_in_any_layout(self) -> None:
        arrays = {
            "flat": np.arange(700_001) % 1000,
            "long_rows": (np.arange(2 * 3 * 300_001) % 77).astype(">u4").reshape(2, 3, -1),
            "fortran": np.asfortranarray(np.arange(601 * 503, dtype=">f8").reshape(601, 503)),
            "swapped": random_bits(">c16", (9,)),
        }
        for compress in (False, True):
            path = self.saved(arrays, compress)
            for name, a in arrays.items():
                self.assert_same(self.read(path, name), a, name)
                self.assert_same(self.read(path, name, "transposed"), a.T, name)
                self.assert_same(self.read(path, name, "last"), a[-1:].reshape(a.shape[1:]), name)
            with np.load(self.copy(path, "ours.npz", compress=compress)) as loaded:
                for name, a in arrays.items():
                    self.assert_same(loaded[name], a, name)

    def test_no_members(self) -> None:
        with np.load(self.copy(self.saved({}), "ours.npz")) as loaded:
            self.assertEqual(loaded.files, [])

    def test_a_pipe_gets_a_file_that_numpy_reads(self) -> None:
        arrays = {"a": np.arange(50), "b": np.ones((2, 3))}
        path, pipe = self.saved(arrays), self.folder / "pipe.npz"
        for compress in (False, True):
            with (self.folder / "caught.npz").open("wb") as caught:
                pipe.unlink(missing_ok=True)
                pipe.symlink_to(Path("/proc/self").resolve() / "fd" / str(caught.fileno()))
                self.copy(path, pipe.name, compress=compress)
            with np.load(caught.name) as loaded:
                self.assertTrue(loaded.zip.infolist()[0].flag_bits & 8)
                self.assert_same(loaded["b"], arrays["b"])
            self.assert_holds(Path(caught.name), arrays)

    def test_dates_and_durations_are_counts(self) -> None:
        counts = np.array([0, -1, 20_000, np.iinfo("i8").min])
        for code in ("<M8[ns]", ">M8[D]", "<m8[25s]", "<m8"):
            a = counts.astype(code)
            np.save(self.folder / "a.npy", a)
            self.assert_same(self.dumped("npy", self.folder / "a.npy"), counts)
            self.assert_same(self.read(self.saved({"a": a}), "a"), counts)

    def test_other_members_hide_nothing(self) -> None:
        marker = self.folder / "unpickled"

        class Trap:
            def __reduce__(self) -> tuple[Any, ...]:
                return Path.touch, (marker,)

        members = {"objects.npy": npy(np.array([Trap()])), "text.npy": npy(np.array(["a"]))}
        path = self.zipped(members | {"notes.txt": b"hello!", "in/": b"", "../a.npy": npy(7)})
        self.assertEqual(self.names(path), ["objects", "text", "notes.txt", "../a"])
        self.assert_same(self.read(path, "../a"), 7)
        self.assert_same(self.read(path, "../a.npy"), 7)
        for name, cause in (("objects", "pickled"), ("text", "strings"), ("notes.txt", ".npy")):
            with self.refused(path, f"'{name}'", cause):
                self.read(path, name)
        with self.refused(path, "no array 'b'", "'objects', 'text'"):
            self.read(path, "b")
        self.assertFalse(marker.exists())

    def test_a_changed_element_fails_the_checksum(self) -> None:
        for shape in ((10,), (3000, 700)):
            a = random_bits("u4", shape)
            for compress in (False, True):
                path = self.saved({"a": a}, compress)
                contents = bytearray(path.read_bytes())
                # Random bits are stored even in a deflate stream, once they are many.
                at = contents.find(a.tobytes()[a.nbytes // 2 :][:8])
                if at < 0:
                    patch(path, CRC, 1)
                else:
                    contents[at] ^= 1
                    path.write_bytes(contents)
                for view in ("whole", "transposed", "sum"):
                    with self.subTest(view), self.refused(path, "'a'", "checksum"):
                        self.read(path, "a", view)

    def test_a_member_that_inflates_beyond_its_size(self) -> None:
        sound = npy(np.zeros(10, "u1"))
        path = self.zipped({"a.npy": sound + bytes(50_000_000)})
        with self.refused(path, "'a'", "accounts for 138 bytes"):
            self.read(path, "a")
        patch(path, SIZE, len(sound))
        patch(path, CRC, zlib.crc32(sound))
        with self.refused(path, "'a'", "inflates beyond its stated 138 bytes"):
            self.read(path, "a")

    def test_sizes_that_cannot_be(self) -> None:
        sound = npy(np.arange(1000))
        for method, field, value, cause in (
            (zipfile.ZIP_STORED, SIZE, 2**31, "cannot hold"),
            (zipfile.ZIP_DEFLATED, SIZE, 2**31, "cannot hold"),
            (zipfile.ZIP_DEFLATED, SIZE, 200, "cut short"),
            (zipfile.ZIP_DEFLATED, STORED_SIZE, 2**31, "past the end"),
            (zipfile.ZIP_DEFLATED, STORED_SIZE, 500, "stream is cut short"),
            (zipfile.ZIP_STORED, OFFSET, 2**31, "past the end"),
            (zipfile.ZIP_STORED, FLAGS, 1, "encrypted"),
            (zipfile.ZIP_BZIP2, CRC, 0, "unknown method 12"),
        ):
            path = self.zipped({"good.npy": npy(1), "a.npy": sound}, method)
            patch(path, field, value)
            self.assertEqual(self.names(path), ["good", "a"])
            with self.subTest(cause), self.refused(path, "'a'", cause):
                self.read(path, "a")
        path = self.zipped({"a.npy": sound[:-8]})
        patch(path, SIZE, len(sound))
        with self.refused(path, "'a'", "inflates to less"):
            self.read(path, "a")

    def test_overlapping_members(self) -> None:
        path = self.zipped({"a.npy": npy(1), "b.npy": npy(1)})
        patch(path, OFFSET, 0)
        with self.refused(path, "'b.npy'", "overlap", "'a.npy'"):
            self.names(path)

    def test_what_is_no_archive(self) -> None:
        path = self.saved({"a": np.arange(100)})
        for contents in (path.read_bytes()[:-30], npy(1), b""):
            path.write_bytes(contents)
            with self.refused(path, "not a zip archive" if contents else "empty"):
                self.names(path)

    def test_any_damaged_byte(self) -> None:
        for compress in (False, True):
            path = self.saved({"a": np.arange(9.0), "b": np.arange(9)}, compress)
            self.assert_survives_damage(path, ["a", "b"])
