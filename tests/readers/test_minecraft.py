"""Tests Ambler's Minecraft files with nbtlib, and its EvoCraft client against a mock gRPC server.

Run with `python -m unittest discover tests/readers`, after `cargo build --release`.
"""

import json
import os
import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import grpc
import nbtlib

AMBLER = Path(os.environ.get("AMBLER", Path(__file__).parents[2] / "target/release/ambler")).resolve()
JUDGE_FLAGS = ["--judge", "while read page; do echo [0,1]; done"]
FACINGS = ["north", "west", "south", "east"]
AIR_TYPE_ID = 5
BLOCK_TYPE_IDS = {
    "cobblestone": 41,
    "quartz_block": 175,
    "stone": 217,
    "stone_bricks": 218,
    "cobblestone_stairs": 224,
    "bricks": 23,
    "brick_stairs": 24,
    "oak_planks": 160,
    "oak_stairs": 149,
    "stone_brick_stairs": 219,
}


def get_cells(row):
    """Maps each (x, y, z) of the structure in `row` to (block, facing). Only stairs have a facing."""
    width, height, depth = row["size"]
    positions = product(range(height), range(depth), range(width))
    return {
        (x, y, z): (block, (facing if facing in FACINGS else "north") if block.endswith("_stairs") else None)
        for (y, z, x), block, facing in zip(positions, row["blocks"], row["facings"], strict=True)
    }


def decode_varints(data):
    value = shift = 0
    for byte in data:
        value, shift = value | (byte & 127) << shift, shift + 7
        if byte < 128:
            yield value
            value = shift = 0


class AmblerTestCase(unittest.TestCase):
    def setUp(self):
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def run_command(self, command_line, *extra_args, expected_status=0):
        process = subprocess.run(
            [AMBLER, *command_line.split(), *extra_args],
            cwd=self.directory,
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(process.returncode, expected_status, process.stderr)
        return process.stderr if expected_status else process.stdout

    def read_table(self, table_name):
        return [json.loads(line) for line in self.run_command(f"export run --what {table_name}").splitlines()]


class FileFormatTests(AmblerTestCase):
    def check_exports(self, index, row):
        self.run_command(f"export run --index {index} --to one.schem")
        file = nbtlib.load(self.directory / "one.schem")
        self.assertEqual((file.root_name, file["Version"], file["PaletteMax"]), ("Schematic", 2, len(file["Palette"])))
        tag_types = [type(file[key]).__name__ for key in ("Version", "DataVersion", "Width", "Offset", "BlockData")]
        self.assertEqual(tag_types, ["Int", "Int", "Short", "IntArray", "ByteArray"])
        self.assertEqual([file["Width"], file["Height"], file["Length"]], row["size"])
        names = {palette_index: name for name, palette_index in file["Palette"].items()}
        default_properties = ",half=bottom,shape=straight,waterlogged=false]"
        expected = [
            f"minecraft:{block}" + (f"[facing={facing}{default_properties}" if facing else "")
            for block, facing in get_cells(row).values()
        ]
        self.assertEqual(
            [names[palette_index] for palette_index in decode_varints(file["BlockData"].tobytes())], expected
        )

        self.run_command(f"export run --index {index} --to one.nbt")
        file = nbtlib.load(self.directory / "one.nbt")
        self.assertEqual([type(file["size"]), type(file["blocks"][0]["pos"])], [nbtlib.List[nbtlib.Int]] * 2)
        self.assertEqual((list(file["size"]), list(file["entities"])), (row["size"], []))
        states = [
            (state["Name"].removeprefix("minecraft:"), state.get("Properties", {}).get("facing"))
            for state in file["palette"]
        ]
        self.assertEqual({tuple(block["pos"]): states[block["state"]] for block in file["blocks"]}, get_cells(row))
        return len(states)

    def test_both_formats_match_the_exported_structure(self):
        self.run_command("breed structures --out run --generations 2 --set structure.width=3", *JUDGE_FLAGS)
        for index, row in enumerate(self.read_table("population")[:8]):
            self.check_exports(index, row)
        self.run_command("export run --what favourites --format nbt --to all")
        self.assertEqual(len(list((self.directory / "all").iterdir())), len(self.read_table("favourites")))

    def test_block_states_are_exported_and_leaves_do_not_decay(self):
        blocks = "structure.blocks=cave_air,oak_leaves,birch_leaves[persistent=false],oak_log[axis=x]"
        self.run_command(f"breed structures --out run --generations 1 --set {blocks}", *JUDGE_FLAGS)
        self.run_command("export run --format nbt --to all")
        palettes = [nbtlib.load(path)["palette"] for path in (self.directory / "all").iterdir()]
        states = {(state["Name"], *state.get("Properties", {}).items()) for palette in palettes for state in palette}
        expected = {
            ("minecraft:air",),
            ("minecraft:oak_leaves", ("persistent", "true")),
            ("minecraft:birch_leaves", ("persistent", "false")),
            ("minecraft:oak_log", ("axis", "x")),
        }
        self.assertEqual(states, expected)

    def test_a_palette_of_over_128_entries(self):
        blocks = ",".join(["air"] + [f"kind{index}_stairs" for index in range(200)])
        sizes = " ".join(f"--set structure.{dimension}=12" for dimension in ("width", "height", "depth"))
        self.run_command(
            f"breed structures --out run --generations 1 {sizes} --set structure.least_air=0 --set structure.encoding=paper",
            *JUDGE_FLAGS,
            "--set",
            f"structure.blocks={blocks}",
        )
        most_varied = max(
            enumerate(self.read_table("population")), key=lambda entry: len(set(get_cells(entry[1]).values()))
        )
        self.assertGreater(self.check_exports(*most_varied), 128)


def decode_fields(data):
    """Yields (field number, value) for a protobuf message. A value is an integer, or a nested message's bytes."""
    data = iter(data)
    for key in decode_varints(data):
        value = next(decode_varints(data))
        yield key >> 3, bytes(next(data) for _ in range(value)) if key & 7 else value - (value >> 63 << 64)


def encode_varint(value):
    value %= 1 << 64
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + encode_varint(value >> 7)


def encode_message(*values):
    def encode_field(tag, value):
        return (
            encode_varint(tag << 3 | 2) + encode_varint(len(value)) + value
            if isinstance(value, bytes)
            else encode_varint(tag << 3) + encode_varint(value)
        )

    return b"".join(encode_field(tag, value) for tag, value in enumerate(values, 1) if value != 0)


def decode_point(data):
    return tuple(dict(decode_fields(data)).get(tag, 0) for tag in (1, 2, 3))


class EvoCraftTests(AmblerTestCase):
    def setUp(self):
        super().setUp()
        self.world, self.is_spawn_enabled = {}, True
        methods = {"spawnBlocks": self.spawn_blocks, "readCube": self.read_cube}
        handlers = {name: grpc.unary_unary_rpc_method_handler(method) for name, method in methods.items()}
        server = grpc.server(
            ThreadPoolExecutor(1), [grpc.method_handlers_generic_handler("dk.itu.real.ooe.MinecraftService", handlers)]
        )
        self.flags = [
            *JUDGE_FLAGS,
            "--evocraft",
            f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}",
            "--evocraft-at",
            "-9,4,0",
        ]
        server.start()
        self.addCleanup(server.stop, None)

    def spawn_blocks(self, request, _):
        for block in (dict(decode_fields(block)) for _, block in decode_fields(request) if self.is_spawn_enabled):
            self.world[decode_point(block[1])] = (block.get(2, 0), block.get(3, 0))
        self.world = {position: block for position, block in self.world.items() if block[0] != AIR_TYPE_ID}
        return b""

    def read_cube(self, request, _):
        min_corner, max_corner = (decode_point(corner) for _, corner in decode_fields(request))
        positions = product(*(range(first, last + 1) for first, last in zip(min_corner, max_corner, strict=True)))
        return b"".join(
            encode_message(encode_message(encode_message(*position), self.world.get(position, [AIR_TYPE_ID])[0]))
            for position in positions
        )

    def get_last_page_blocks(self):
        labels = self.read_table("labels")
        return {
            (x - 9 + row["position"] % 6 * 8, y + 4, z + row["position"] // 6 * 8): (
                BLOCK_TYPE_IDS[block],
                FACINGS.index(facing or "north"),
            )
            for row in labels
            if row["generation"] == labels[-1]["generation"]
            for (x, y, z), (block, facing) in get_cells(row).items()
            if block != "air"
        }

    def test_each_page_replaces_the_previous_one_even_after_resume(self):
        outside_blocks = {(-10, 4, 0): (89, 0), (-9, 3, 0): (89, 0)}
        self.world.update(outside_blocks)
        self.run_command("breed structures --out run --generations 2 --size 5x7x5", *self.flags)
        self.assertEqual(self.world, self.get_last_page_blocks() | outside_blocks)
        self.run_command("resume run --generations 3", *self.flags)
        self.assertEqual(self.world, self.get_last_page_blocks() | outside_blocks)

    def test_an_area_with_a_foreign_block_is_not_modified(self):
        # A door, whose block type ID is 0, in the gap between two structures.
        self.world[-3, 5, 1] = (0, 0)
        self.assertIn(
            "not this run's, at -3,5,1",
            self.run_command("breed structures --out run --size 5x7x5", *self.flags, expected_status=1),
        )
        self.assertEqual(self.world, {(-3, 5, 1): (0, 0)})

    def test_a_server_that_ignores_spawn_requests_causes_an_error(self):
        self.is_spawn_enabled = False
        self.assertIn(
            "did not place every block",
            self.run_command("breed structures --out run --size 5x7x5", *self.flags, expected_status=1),
        )
