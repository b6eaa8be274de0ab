"""`pip install` of weir, from a git URL into a new virtual environment, with no registry."""

import shutil
import sys

from support import ROOT, WEIR, WeirTest

sys.path.insert(0, str(ROOT / "python"))
from backend import SOURCES  # noqa: E402


class PipTest(WeirTest):
    def setUp(self):
        """NumPy and pip come from the system."""
        super().setUp()
        self.execute(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", "venv")
        self.python = self.folder / "venv/bin/python"
        (self.folder / "checkout").mkdir()
        self.execute("cp", "-r", *[ROOT / source for source in SOURCES], "checkout")

    def install(self, source, status=0, **env):
        return self.execute(self.python, "-m", "pip", "install", "--no-index", "--no-cache-dir", source, env=env,
                            status=status, timeout=800)

    def test_the_wheel_carries_the_compiler(self):
        for command in ["init"], ["add", "."], ["-c", "user.name=a", "-c", "user.email=a@b", "commit", "-m", "All"]:
            self.execute("git", "-C", "checkout", *command)
        self.install(f"git+file://{self.folder}/checkout", CMAKE_ARGS="-DCMAKE_BUILD_TYPE=None",
                     CMAKE_C_COMPILER_LAUNCHER=str(ROOT / "tests/borrowing_cc"), WEIR_TEST_BUILD=str(WEIR.parent))
        shutil.rmtree(self.folder / "checkout")
        self.write("twice.str", "int->int filter Twice { work pop 1 push 1 { push(2 * pop()); } }")
        result = self.execute(self.python, "-c", "import weir; print(weir.compile('twice.str')([1, 2]))")
        self.assertEqual(result.stdout, b"[2 4]\n")
        self.assertIn(b"Twice", self.execute("venv/bin/weir", "explain", "twice.str").stdout)
        self.assertEqual(len(list(self.folder.glob("venv/lib/*/site-packages/weir/py.typed"))), 1)
        self.write("five.c", "int main(void) { return 5; }")
        self.execute("venv/bin/weir", "build", "five.c", "--target", "tiny", "--emit", "verilog", "-o", "design")
        self.execute("verilator", "--lint-only", *self.folder.glob("design/*.v"))

    def test_missing_libraries_are_named(self):
        result = self.install("./checkout", status=1, PKG_CONFIG_LIBDIR=str(self.folder))
        self.assertRegex(result.stdout + result.stderr, b"apt-get install .*libglib2.0-dev")
