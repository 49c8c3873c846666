"""HDF5 and netCDF-4 files, against h5py and netCDF4."""

import os
import struct
import zlib
from typing import Any

import h5py
import netCDF4
import numpy as np
from archive_case import ArchiveCase, IoError, every_type, random_bits

SHUFFLE, DEFLATE, FLETCHER = "set_shuffle", "set_deflate", "set_fletcher32"


def create(file: Any, name: str, a: Any, creation: Any, stored_type: Any = None) -> None:
    """For what h5py's usual interface does not offer."""
    stored_type = stored_type or h5py.h5t.py_create(a.dtype, logical=True)
    space = h5py.h5s.create_simple(a.shape)
    dataset = h5py.h5d.create(file.id, name.encode(), stored_type, space, creation)
    dataset.write(h5py.h5s.ALL, h5py.h5s.ALL, a)


def creation_with(chunk: tuple[int, ...] = (), *steps: str) -> Any:
    creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    if chunk:
        creation.set_chunk(chunk)
    for step in steps:
        getattr(creation, step)()
    return creation


class Hdf5Case(ArchiveCase):
    def setUp(self) -> None:
        super().setUp()
        self.path = self.folder / "theirs.h5"

    def new_file(self, **options: Any) -> Any:
        self.path.unlink(missing_ok=True)
        return h5py.File(self.path, "w", **options)

    def assert_read_as_by_h5py(self, count: int) -> None:
        with h5py.File(self.path) as file:
            self.assertEqual(len(file), count)
            self.assert_holds(self.path, {name: file[name][...] for name in file})


class Reading(Hdf5Case):
    def test_every_type_order_and_layout(self) -> None:
        with self.new_file() as file:
            for name, a in every_type("bf16").items():
                for order in "<>":
                    stored = a.view(a.dtype.newbyteorder(order))
                    file[f"{name}{order}"] = stored
                    if a.size > 1:
                        filters = {"compression": "gzip", "shuffle": True, "fletcher32": True}
                        file.create_dataset(
                            f"{name}{order}z", data=stored, chunks=(2, 2, 3), **filters
                        )
                        compact = creation_with()
                        compact.set_layout(h5py.h5d.COMPACT)
                        create(file, f"{name}{order}c", stored, compact)
        self.assert_read_as_by_h5py(14 * 2 * 6)

    def test_filters_in_any_order(self) -> None:
        a = random_bits("f8", (37, 501))
        orders = [
            (),
            (SHUFFLE,),
            (DEFLATE,),
            (FLETCHER,),
            (FLETCHER, SHUFFLE, DEFLATE),
            (DEFLATE, SHUFFLE),
            (SHUFFLE, FLETCHER, DEFLATE),
            (DEFLATE, DEFLATE, FLETCHER),
        ]
        with self.new_file() as file:
            for number, steps in enumerate(orders):
                create(file, f"{number}", a, creation_with((5, 333), *steps))
            for name, byte in (("zeros", 0), ("ones", 255)):
                file.create_dataset(name, data=np.full(70_001, byte, "u1"), fletcher32=True)
            skipping = file.create_dataset("skipping", (4,), "i4", compression="gzip", shuffle=True)
            skipping.id.write_direct_chunk((0,), zlib.compress(bytes(range(16))), filter_mask=1)
        self.assert_read_as_by_h5py(len(orders) + 3)

    def test_what_only_libhdf5_decodes(self) -> None:
        a = (np.arange(40 * 50, dtype="i4") % 997 - 300).reshape(40, 50)
        narrow = h5py.h5t.STD_I32BE.copy()
        narrow.set_precision(13)
        narrow.set_offset(4)
        with self.new_file() as file:
            file.create_dataset("szip", data=a, chunks=(16, 32), compression="szip")
            file.create_dataset("offset", data=a.astype(">i4"), chunks=(16, 32), scaleoffset=0)
            file.create_dataset("decimals", data=a / 7, chunks=(16, 32), scaleoffset=2)
            packed = creation_with((16, 32))
            packed.set_filter(h5py.h5z.FILTER_NBIT)
            create(file, "nbit", a, packed, narrow)
            create(file, "narrow", np.tile(a, (30, 3)), creation_with(), narrow)
            file["enum"] = (a % 3).astype(h5py.enum_dtype({"a": 0, "b": 1, "c": 2}, "i2"))
            create(file, "bits", a.astype("u1"), creation_with(), h5py.h5t.STD_U8BE)
        self.assert_read_as_by_h5py(7)

    def test_unwritten_parts_and_every_index(self) -> None:
        for options in ({}, {"libver": "v110"}, {"userblock_size": 512}):
            with self.new_file(**options) as file:
                limits = [(20, 30), (None, 30), (20, None), (None, None)]
                for number, limit in enumerate(limits):
                    for filters in ({}, {"compression": "gzip"}):
                        name, layout = (
                            f"{number}{len(filters)}",
                            {"chunks": (2, 3), "maxshape": limit},
                        )
                        sparse = file.create_dataset(
                            name, (19, 29), ">f4", fillvalue=-7.5, **layout, **filters
                        )
                        sparse[3:17, 20:] = random_bits("f4", (14, 9))
                file.create_dataset("one_chunk", data=np.arange(5), chunks=(5,), compression="gzip")
                file.create_dataset("no_chunk", (5, 5), "i2", chunks=(2, 2), fillvalue=9)
                file.create_dataset("no_bytes", (5, 5), ">f8", fillvalue=-0.0)
                file.create_dataset("no_fill", (5,), "c8")
                file.create_dataset(
                    "never", (5,), "i4", chunks=(2,), fillvalue=4, fill_time="never"
                )
                file["plain"] = np.arange(9)
            self.assert_read_as_by_h5py(14)

    def test_groups_and_links(self) -> None:
        a = np.arange(4)
        with self.new_file() as file:
            file["g/h/é"] = a
            file["g/hard"] = file["g/h/é"]
            file["g/h/cycle"] = file["g"]
            file["soft"] = h5py.SoftLink("/g/h/é")
            file["dangling"] = h5py.SoftLink("/nothing")
            file["alias"] = h5py.SoftLink("/g")
            file["type"] = np.dtype("f4")
        self.assertEqual(self.names(self.path), ["g/h/é", "g/hard", "soft"])
        for name in ("g/h/é", "/g/hard", "soft", "alias/h/cycle/hard"):
            self.assert_same(self.read(self.path, name), a)
        for name in ("g", "dangling", "none/x", "soft/x", "type", "/"):
            with self.subTest(name), self.refused(self.path, "no array", "'g/hard', 'soft'"):
                self.read(self.path, name)

    def test_netcdf(self) -> None:
        path = self.folder / "ocean.nc"
        for kind in ("NETCDF4", "NETCDF4_CLASSIC"):
            with netCDF4.Dataset(path, "w", format=kind) as file:
                for name, length in (("time", None), ("y", 6), ("x", 7)):
                    file.createDimension(name, length)
                file.createVariable("time", "f8", ("time",))[:] = np.arange(3)
                axes = ("time", "y", "x")
                sst = file.createVariable(
                    "sst", "i2", axes, "zlib", fletcher32=True, fill_value=-99
                )
                sst.scale_factor, sst.add_offset, sst.units = 0.01, np.float32(20), "K"
                sst[:2] = np.random.default_rng(1).uniform(0, 30, (2, 6, 7))
                sst[2, 0] = 5
                file.createVariable("x", "f4", ("y", "x"))[:] = np.ones((6, 7))
                file.createVariable("unwritten", "f4", ("y",))
                file.createVariable("scalar", "i4")[...] = 5
            with netCDF4.Dataset(path) as file:
                file.set_auto_maskandscale(False)
                self.assert_holds(path, {name: v[...] for name, v in file.variables.items()})
            for key, value in (("scale_factor", [0.01]), ("_FillValue", np.int16([-99]))):
                self.assert_same(self.dumped("attribute", path, "sst", key), value)
            self.assertIsNone(self.dumped("attribute", path, "sst", "valid_min"))
            with self.refused(path, "'sst'", "'units'", "strings"):
                self.dumped("attribute", path, "sst", "units")
            with self.refused(path, "no array 'y'"):
                self.read(path, "y")


class Saving(Hdf5Case):
    def test_h5py_reads_every_type(self) -> None:
        arrays = every_type("bf16") | {"g/h/é": random_bits("f4", (700, 900)), "g/b": np.arange(2)}
        with self.new_file() as file:
            file.update(arrays)
        for compress in (False, True):
            with h5py.File(self.copy(self.path, "ours.h5", compress=compress)) as ours:
                self.assertEqual(ours["g/h/é"].compression, "gzip" if compress else None)
                for name, a in arrays.items():
                    self.assert_same(ours[name][...], a, name)

    def test_netcdf4_reads_ours(self) -> None:
        a = np.arange(12.0).reshape(3, 4)
        with self.new_file() as file:
            file["g/a"] = a
        for compress in (False, True):
            with netCDF4.Dataset(self.copy(self.path, "ours.nc", compress=compress)) as ours:
                self.assert_same(ours["g/a"][...], a)


class BadInput(Hdf5Case):
    def test_unknown_types_and_filters_hide_nothing(self) -> None:
        causes = {
            "text": "strings",
            "records": "records",
            "long": "long doubles",
            "null": "no shape",
            "deep": "16 axes",
            "lzf": "filter 32000, 'lzf'",
            "huge": "too large|not possible|elements",
            "wide": "chunks exceed",
        }
        with self.new_file() as file:
            file.update(good=1, text="a", records=np.zeros(2, "f4,f4"), long=np.zeros(2, "g"))
            file.update(null=h5py.Empty("f4"), deep=np.zeros((1,) * 17))
            file.create_dataset("lzf", data=np.zeros(99), compression="lzf")
            file.create_dataset("huge", (2**31, 2**31), "u1", chunks=(1, 1))
            file.create_dataset("wide", (2**32,), "u1", chunks=(2**31 + 1,))
        self.assertCountEqual(self.names(self.path), ["good", *causes])
        self.assert_same(self.read(self.path, "good"), 1)
        for name, cause in causes.items():
            with self.assertRaisesRegex(IoError, f"{self.path}.*'{name}'.*({cause})"):
                self.read(self.path, name)

    def test_nothing_leads_to_another_file(self) -> None:
        other = self.folder / "other.h5"
        with self.new_file() as file:
            file["link"] = h5py.ExternalLink(other, "/")
            file["soft"] = h5py.SoftLink("/link/a")
            file.create_dataset("external", (4,), "u1", external=[(other, 0, 4)])
            layout = h5py.VirtualLayout((4,), "u1", maxshape=(None,))
            source = h5py.VirtualSource(other, "a", (4,), maxshape=(None,))
            layout[0 : h5py.h5s.UNLIMITED] = source[0 : h5py.h5s.UNLIMITED]
            file.create_virtual_dataset("virtual", layout)
        os.mkfifo(other)  # whoever opened it would wait for good
        self.assertEqual(self.names(self.path), ["external", "link", "soft", "virtual"])
        for name in ("link", "link/a", "soft", "external", "virtual"):
            with self.subTest(name), self.refused(self.path, f"'{name}'", "does not follow"):
                self.read(self.path, name)

    def test_damaged_chunks(self) -> None:
        sound = zlib.compress(bytes(4000))
        for filters, chunk, cause in (
            ({"compression": "gzip"}, zlib.compress(bytes(10**6)), "beyond its stated 4000 bytes"),
            ({"compression": "gzip"}, zlib.compress(bytes(3999)), "has 3999 bytes"),
            ({"compression": "gzip"}, sound[:-1] + b"\xff", "checksum"),
            ({"compression": "gzip"}, sound[:9], "deflate stream"),
            ({"compression": "gzip"}, sound + bytes(10**6), "should have 4000"),
            ({"shuffle": True}, bytes(4001), "should have 4000"),
            ({"fletcher32": True}, bytes(4003) + b"\1", "checksum"),
            ({"fletcher32": True}, bytes(3), "too short"),
            ({"fletcher32": True, "compression": "szip"}, bytes(range(99)), "libhdf5"),
        ):
            with self.new_file() as file:
                ones = np.ones((2, 1000), "i4")
                a = file.create_dataset("a", ones.shape, "i4", chunks=(1, 1000), **filters)
                a.id.write_direct_chunk((1, 0), chunk)
                a[0] = 1
            self.assert_same(self.read(self.path, "a", "first"), ones[0])
            with self.subTest(cause), self.refused(self.path, "'a'", "chunk (1, 0)", cause):
                self.read(self.path, "a")

    def test_oversized_offsets(self) -> None:
        for layout in ({}, {"chunks": (500,)}):
            with self.new_file(libver="earliest") as file:
                a = file.create_dataset("a", data=np.arange(500), **layout)
                offset = a.id.get_chunk_info(0).byte_offset if layout else a.id.get_offset()
            contents = self.path.read_bytes()
            moved = contents.replace(struct.pack("<Q", offset), struct.pack("<Q", offset + 8))
            self.assertNotEqual(moved, contents)
            self.path.write_bytes(moved)
            with self.refused(self.path, "'a'"):
                self.read(self.path, "a")

    def test_overlapping_chunks(self) -> None:
        with self.new_file(libver="earliest") as file:
            a = file.create_dataset("a", data=np.full(2000, 0.1), chunks=(10,))
            offsets = [a.id.get_chunk_info(number).byte_offset for number in range(200)]
        contents = self.path.read_bytes()
        for number, wrong in ((1, offsets[0]), (3, offsets[3] + 8), (150, offsets[7] - 79)):
            entry = struct.pack("<3Q", 10 * number, 0, offsets[number])  # its corner and place
            self.assertEqual(contents.count(entry), 1)
            self.path.write_bytes(contents.replace(entry, entry[:16] + struct.pack("<Q", wrong)))
            with self.subTest(number), self.refused(self.path, "'a'", "overlap"):
                self.read(self.path, "a")

    def test_what_is_no_hdf5_file(self) -> None:
        with self.new_file() as file:
            file["a"] = np.arange(1000)
        cut = self.path.read_bytes()[:-1]
        for contents, cause in ((cut, "cut short"), (b"", "empty"), (bytes(999), "not an HDF5")):
            self.path.write_bytes(contents)
            with self.refused(self.path, cause):
                self.names(self.path)
        netCDF4.Dataset(self.path, "w", format="NETCDF3_CLASSIC").close()
        with self.refused(self.path, "classic netCDF"):
            self.names(self.path)

    def test_any_damaged_byte(self) -> None:
        with self.new_file(libver="earliest") as file:
            file["a"] = np.arange(9, dtype="c8")
            file.create_dataset("g/b", data=np.arange(9.0), chunks=(4,), compression="gzip")
        self.assert_survives_damage(self.path, ["a", "g/b"])

    def test_cycles_in_the_structure(self) -> None:
        """On these, libhdf5 1.10 overflows its stack, takes all memory, or never returns."""

        def tree_is_its_own_child(contents: bytearray) -> None:
            tree = contents.index(b"TREE")
            contents[tree + 5] = 1  # its level
            struct.pack_into("<Q", contents, tree + 32, tree)

        def free_block_is_its_own_next(contents: bytearray) -> None:
            block, start = struct.unpack_from("<QQ", contents, contents.index(b"HEAP") + 16)
            struct.pack_into("<Q", contents, start + block, block)

        def both_children_are_one_node(contents: bytearray) -> None:
            tree, child, node = contents.index(b"TREE"), 0, b""
            for level in range(50):
                node = struct.pack("<4sBBH", b"TREE", 0, level, 2 if level else 0)
                node += struct.pack("<7q", -1, -1, 0, child, 0, child, 0)
                child = len(contents)
                contents += node.ljust(1024, b"\0")
            contents[tree : tree + len(node)] = node
            struct.pack_into("<Q", contents, 40, len(contents))  # the file's end

        with self.new_file(libver="earliest") as file:
            file["a"] = 7
        path = self.folder / "cycle.h5"
        for change in (
            tree_is_its_own_child,
            free_block_is_its_own_next,
            both_children_are_one_node,
        ):
            contents = bytearray(self.path.read_bytes())
            change(contents)
            path.write_bytes(contents)
            with self.subTest(change.__name__), self.refused(path, "damaged"):
                self.names(path)
            self.assert_same(self.read(self.path, "a"), 7)
