"""`weir explore` on meshes: each point is checked by running its machine file."""

import json

from browser import look_at
from tta_support import MachineTest, shipped

# Each filter has state, so each gets one tile. Only the second uses floats.
STAGES = """
int->int filter Stir {
    int h;
    work pop 1 push 1 { h += pop(); for (int i = 0; i < 30; i++) h = (h << 3) ^ (h >> 2) ^ i; push(h & 255); }
}
int->int filter Smooth {
    float y;
    work pop 1 push 1 { float x = pop(); for (int i = 0; i < 12; i++) y = 0.5 * y + x; push((int)y); }
}
int->int pipeline Stages { add Stir(); add Smooth(); }
"""
FIGURES = ["cycles", "mhz", "luts", "brams"]


def figures_of(point):
    return {key: point[key] for key in FIGURES}


def operations_of(core):
    return {entry if isinstance(entry, str) else entry["name"]
            for unit in core["units"] for entry in unit["operations"]}


class MeshExploration(MachineTest):
    def setUp(self):
        super().setUp()
        self.write("stages.str", STAGES)
        self.write("in.txt", "".join(f"{i * i % 97}\n" for i in range(600)))

    def explore(self, trials, *arguments):
        self.said = self.weir("explore", "stages.str", "-i", "in.txt", "-n", 500, "-o", "out", "--threads", 2,
                              "--trials", trials, "--verbose", *arguments).stderr.decode()
        points = json.loads((self.folder / "out" / "pareto.json").read_text())
        self.assertEqual({path.name for path in (self.folder / "out").glob("*_*.json")},
                         {point["machine"] for point in points})
        return points

    def run_on(self, target):
        result, figures = self.figures("run", "stages.str", "-i", "in.txt", "-n", 500, "--out-format", "text",
                                       "--target", target)
        return result.stdout, figures

    def test_each_tile_is_trimmed_to_its_filters(self):
        points = self.explore(6, "--target", "mesh2x1")
        self.assertEqual({(point["width"], point["height"]) for point in points}, {(1, 1), (2, 1)})
        pair = min((point for point in points if point["width"] == 2), key=lambda point: point["luts"])
        output, figures = self.run_on(f"out/{pair['machine']}")
        self.assertEqual((output, figures_of(figures)), (self.run_on("native")[0], figures_of(pair)))
        _, whole = self.run_on("mesh2x1")
        self.assertLess(pair["luts"], 0.6 * whole["luts"])
        self.assertLess(pair["brams"], whole["brams"])
        self.assertLess(pair["cycles"], 1.15 * whole["cycles"])
        mesh = json.loads((self.folder / "out" / pair["machine"]).read_text())["mesh"]
        cores = [tile["core"] for tile in mesh["tiles"]]
        self.assertEqual(sorted("mulf" in operations_of(core) for core in cores), [False, True])

        seen = look_at(self, "out/index.html", """
            return all(".front .point").map(point => {
                point.dispatchEvent(new MouseEvent("click", {bubbles: true}));
                const [card] = all("article").filter(card => style(card).display != "none");
                const tiles = [...card.querySelectorAll(".trimmed b")];
                return {name: card.querySelector("h3").textContent, filters: tiles.map(tile => tile.textContent).sort(),
                        columns: new Set(tiles.map(tile => tile.getBoundingClientRect().x)).size};
            });""")
        self.assertEqual([(card["name"], card["columns"]) for card in seen],
                         [(point["machine"], point["width"]) for point in points])
        self.assertEqual(seen[points.index(pair)]["filters"], ["Smooth", "Stir"])

    def test_meshes_join_lone_cores_unless_a_machine_is_named(self):
        self.explore(1, "--target", "mesh2x1")
        self.explore(9)
        self.assertRegex(self.said, r"a mesh of 2 by 1\n +12 buses, .* LUTs")

    def test_a_tile_too_small_for_its_part_moves_the_part(self):
        small = shipped("tile") | {"memories": [{"name": "data", "bytes": 64}]}
        for x in range(2):
            mesh = {"width": 3, "height": 1, "tiles": [{"x": x, "y": 0, "core": small}]}
            self.assertEqual(self.run_on(self.write_machine({"version": 1, "mesh": mesh}))[0], self.run_on("native")[0])

    def test_bad_input_leaves_nothing(self):
        self.write("main.c", "int main(void) { return 0; }")
        self.write("odd.str", "int->int filter Odd { work pop 1 push * { int x = pop(); if (x % 2 == 1) push(x); } }")
        for arguments, text, status in (
                ("main.c --target mesh2x2", "a mesh runs StreamIt programs", 1),
                ("stages.str -i in.txt --target mesh2x2 --and main.c", "a mesh runs StreamIt programs", 1),
                ("stages.str --target mesh9x1", "from 1 to 8 tiles", 1),
                ("stages.str --target mesh2x2 --prune-only", "--prune-only is for one core", 2),
                ("odd.str -i in.txt --target mesh2x1", "'odd.str' runs on only one tile, since", 1)):
            with self.subTest(arguments):
                self.assert_fails(f"explore -o out {arguments}", text, status=status)
                self.assertFalse((self.folder / "out").exists())
