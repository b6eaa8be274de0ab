"""What the tests of `weir cc` share: a loop that is worth running in parallel, and ways to look at a program."""

from support import WeirTest

# `work()` fills a table in a loop whose iterations are long and independent.
WORK = """\
static unsigned table[2000];

static unsigned churn(unsigned x) {
    for (int round = 0; round < 3000; round++)
        x = (x ^ x >> 7) * 2654435761u + 1;
    return x;
}

unsigned work(unsigned seed) {
    for (int i = 0; i < 2000; i++)
        table[i] = churn(seed + i);
    return table[seed % 2000] ^ table[1999];
}
"""
MAIN = """\
#include <stdio.h>
unsigned work(unsigned seed);
int main(int count, char **words) {
    (void)words;
    printf("%u\\n", work(count));
}
"""


def churn(x: int) -> int:
    for _ in range(3000):
        x = ((x ^ x >> 7) * 2654435761 + 1) % 2**32
    return x


def work_line(seed: int = 1) -> str:
    """What MAIN prints when it has `seed` - 1 arguments."""
    return f"{churn(2 * seed) ^ churn(seed + 1999)}\n"


class CcTest(WeirTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("work.c", WORK)
        self.write("main.c", MAIN)

    def cc(self, arguments: str) -> None:
        """Run `weir cc`, which must have nothing to say."""
        result = self.weir("cc", *arguments.split())
        self.assertEqual((result.stdout + result.stderr).decode(), "")

    def output(self, *command: object) -> str:
        return self.execute(*command, env={"WEIR_THREADS": "2", "LD_LIBRARY_PATH": "."}).stdout.decode()

    def is_parallel(self, name: str) -> bool:
        return b"weir_loop_run" in (self.folder / name).read_bytes()

    def assert_runs(self, name: str, expected: str, parallel: bool = True) -> None:
        self.assertEqual(self.output(f"./{name}"), expected)
        self.assertEqual(self.is_parallel(name), parallel)
