"""What `weir explain` and `weir cc --explain` say about the loops of a native C program."""

import json
from typing import Any

from cc_support import WORK, CcTest, work_line

CHAIN = """\
#include <stdio.h>
static unsigned cells[4096];
int main(int count, char **words) {
    for (unsigned i = 0; i < 50000000; i++) {
        unsigned last = cells[i * count % 4096]; /* <b>&amp; */
        cells[last % 4096] = last * 2654435761u + i;
    }
    printf("%u\\n", cells[count]);
}
"""
PIPELINE = WORK[:WORK.index("unsigned work")] + """\
#include <stdio.h>
int main(void) {
    unsigned seed, sum = 0;
    while (scanf("%u", &seed) == 1) {
        sum = sum * 31 + churn(seed);
        printf("%u\\n", sum);
    }
}
"""


def lines(part: dict[str, Any]) -> set[int]:
    return {place["line"] for place in part["lines"]}


class Explain(CcTest):
    def explain(self, *arguments: object) -> tuple[str, dict[str, Any]]:
        text = self.weir("explain", "--stats", "plan.json", *arguments).stdout.decode()
        return text, json.loads((self.folder / "plan.json").read_text())

    def test_a_parallel_loop_in_text_and_figures(self):
        text, plan = self.explain("main.c", "work.c")
        loop = plan["loops"][0]
        self.assertEqual((plan["parallel_loops"], plan["why_serial"]), (1, None))
        self.assertEqual((loop["form"], loop["at"]), ("DOALL", {"file": "work.c", "line": 10}))
        self.assertRegex(text, r"work.c:10 in \w+, about \d+% of the time\n  DOALL, an estimated [\d.]+x on 4 cores\n")
        self.assertRegex(text, r"work.c:11 +table\[i\] = churn\(seed \+ i\);\n")
        self.assertEqual(self.weir("cc", "--explain", "main.c", "work.c").stderr.decode(), text)
        self.assert_runs("a.out", work_line())

    def test_stages_and_components_have_their_lines(self):
        self.write("pipe.c", PIPELINE)
        loop = self.explain("pipe.c", "--html", "plan.html")[1]["loops"][0]
        self.assertEqual(loop["form"], "PS-DSWP")
        self.assertEqual([stage["parallel"] for stage in loop["stages"]], [False, True, False])
        for stage, line in zip(loop["stages"], (12, 5, 14)):
            self.assertIn(line, lines(stage))
        page = (self.folder / "plan.html").read_text()
        self.assertGreaterEqual(page.count('class="node filter team'),
                                sum(bool(part["lines"]) for part in loop["components"]))
        self.assertNotRegex(page, r"<script|src=|<link")

    def test_a_serial_loop_names_the_two_lines(self):
        name = '<i>&amp;"chain.c'
        self.write(name, CHAIN)
        text, plan = self.explain(name)
        loop = plan["loops"][0]
        self.assertEqual((plan["parallel_loops"], loop["form"]), (0, "serial"))
        self.assertEqual({loop["from"]["line"], loop["to"]["line"]}, {5, 6})
        self.assertIn(f"  serial: {loop['why']}\n    from {name}:", text)
        self.weir("explain", name, "--html", "plan.html")
        page = (self.folder / "plan.html").read_text()
        self.assertIn("/* &lt;b&gt;&amp;amp; */", page)
        self.assertIn("&lt;i&gt;&amp;amp;&quot;chain.c:5</text>", page)
        self.assertNotIn("<i>&", page)

    def test_the_pragma_removes_a_dependence(self):
        self.write("scatter.c", WORK[:WORK.index("unsigned work")] + "void scatter(int *order, int count) {\nPRAGMA\n"
                   "    for (int i = 0; i < count; i++) table[order[i]] = churn(table[order[i]]);\n}\n"
                   "unsigned *result(void) { return table; }\n")
        for pragma, proven in {"": False, '_Pragma("weir independent")': True}.items():
            self.write("marked.c", (self.folder / "scatter.c").read_text().replace("PRAGMA", pragma))
            said = self.weir("cc", "--explain", "-shared", "-fPIC", "marked.c").stderr.decode()
            self.assertEqual("DOALL" in said and "speculative" not in said, proven, said)

    def test_a_profile_finds_the_loop_that_runs(self):
        self.write("two.c", WORK.replace("unsigned work", "__attribute__((noinline)) unsigned work") + """
            __attribute__((noinline)) unsigned idle(unsigned seed) {
                for (int i = 0; i < 2000; i++) table[i] = churn(churn(churn(seed + i)));
                return table[seed % 2000];
            }
            int printf(const char *, ...);
            int main(int count, char **words) { printf("%u\\n", words[1][0] == 'w' ? work(count) : idle(count)); }""")
        text, plan = self.explain("two.c", "--profile", "--", "work")
        self.assertEqual(plan["loops"][0]["function"], "work")
        self.assertGreater(plan["loops"][0]["share"], 0.9)
        self.assertNotIn(work_line(2), text)

    def test_refusals(self):
        self.write("crash.c", "int main(void) { __builtin_abort(); }\n")
        self.assertIn(b"signal", self.weir("build", "crash.c", "--profile", "-o", "crash", status=1).stderr)
        self.assertIn(b"also the input", self.weir("explain", "crash.c", "--html", "crash.c", status=1).stderr)
        self.weir("run", "crash.c", "--profile", status=2)
        self.assertIn(b"since it is built with -O0", self.weir("explain", "crash.c", "-O0").stdout)
