"""Members and offsets past 4 GiB. It needs as much room in the temporary folder."""

import zipfile

import numpy as np
from archive_case import ArchiveCase

LENGTH = 2**32 + 5


class LargeNpz(ArchiveCase):
    def test_numpy_reads_ours(self) -> None:
        path = self.folder / "ours.npz"
        for compress in (False, True):
            self.ask("count", path, LENGTH, compress)
            with np.load(path) as loaded, loaded.zip.open("bytes.npy") as member:
                self.assert_same(loaded["after"], np.arange(5))
                np.lib.format.read_magic(member)
                self.assertEqual(np.lib.format.read_array_header_1_0(member)[0], (LENGTH,))
                # zipfile compares the checksum as it reaches the end.
                expected, count = bytes(range(251)) * 2**16, 0
                while piece := member.read(len(expected)):
                    self.assertTrue(expected.startswith(piece))
                    count += len(piece)
                self.assertEqual(count, LENGTH)
            self.assert_same(self.read(path, "after"), np.arange(5))
            path.unlink()

    def test_we_read_numpys(self) -> None:
        path = self.folder / "theirs.npz"
        threes = np.broadcast_to(np.uint8(3), (LENGTH,))
        for save in (np.savez, np.savez_compressed):
            save(path, threes=threes, after=np.arange(5))
            with zipfile.ZipFile(path) as archive:
                self.assertGreater(archive.infolist()[0].file_size, 2**32)
            self.assertEqual(self.read(path, "threes", "sum"), 3 * LENGTH)
            self.assert_same(self.read(path, "after"), np.arange(5))
            path.unlink()
