"""Machines that cannot run a program, and programs that go wrong on a machine."""

from support import ROOT
from tta_support import MachineTest, shipped, without_units


class BadMachineTest(MachineTest):
    def setUp(self):
        super().setUp()
        self.write("a.c", "volatile int big[4096], x = 3;\nint main(void) { return big[x] * x; }\n")
        self.machine = shipped("tiny")

    def assert_refused(self, *texts):
        result = self.assert_fails(f"build a.c -o image --target {self.write_machine(self.machine)}", *texts)
        self.assertEqual(result.stdout, b"")
        self.assertFalse((self.folder / "image").exists())

    def test_an_unknown_machine(self):
        self.assert_fails("run a.c --target tinny", "tinny", "tiny")
        self.assert_fails("run a.c --target absent.json", "absent.json")

    def test_an_unconnected_unit(self):
        self.machine["units"][1]["buses"] = []
        self.assert_refused("'mul'")

    def test_no_path_between_two_ports(self):
        self.machine["buses"].append({"name": "island"})
        self.machine["units"][1]["outputs"] = [["island"]]
        for part in self.machine["units"] + self.machine["register_files"]:
            part["buses"] = ["b0", "b1"]
        self.assert_refused("no path", "mul")

    def test_a_missing_operation(self):
        self.machine = without_units(self.machine, "lsu")
        self.assert_refused("ld32")

    def test_an_operation_that_would_take_the_output(self):
        self.machine["operations"] = [{"name": "stdout", "inputs": ["x"], "state": ["last"], "body": "last = x"}]
        self.assert_refused("machine.json:", "'stdout'")

    def test_too_few_registers(self):
        self.machine["register_files"][0]["registers"] = 1
        self.assert_refused("registers")

    def test_too_little_data_memory(self):
        self.machine["memories"][0]["bytes"] = 4096
        self.assert_refused("memory", "4096")

    def test_too_little_instruction_memory(self):
        self.machine["instructions"] = 4
        self.assert_refused("instructions")

    def test_an_unsupported_feature_of_an_adf_file(self):
        text = (ROOT / "tests" / "machines" / "assorted.adf").read_text()
        self.write("odd.adf", text.replace("</adf>", '<bridge name="over"/></adf>'))
        self.assert_fails("run a.c --target odd.adf", "odd.adf:", "bridge")


class BadProgramTest(MachineTest):
    def assert_stops(self, source, *texts, options=""):
        self.write("a.c", source)
        for simulator in ["", "--sequential", "--profile"]:
            with self.subTest(simulator):
                self.assert_fails(f"run a.c --target tiny {simulator} {options}", *texts)

    def test_errors_in_the_c(self):
        self.write("a.c", "int main(void) {\n    return missing;\n}\n")
        for target in ["native", "tta"]:
            self.assert_fails(f"run a.c --target {target}", "a.c:2:", "missing")
            self.assert_fails(f"run absent.c --target {target}", "absent.c")

    def test_inline_assembly(self):
        self.write("a.c", 'int main(void) {\n    __asm__("nop");\n}\n')
        self.assert_fails("run a.c --target tta", "a.c:2", "assembly")
        for operands in [': "=a"(x)', '::: "eax"']:
            self.write("a.c", f'int main(void) {{\n    int x; __asm__("rdtsc" {operands});\n}}\n')
            self.assert_fails("run a.c --target tta", "a.c:2", "inline assembly is not supported")

    def test_a_variable_in_a_missing_memory(self):
        self.write("a.c", "__attribute__((address_space(3))) volatile int far;\nint main(void) { return far; }\n")
        self.assert_fails("run a.c --target tta", "a.c:2:", "'far' is in address space 3")

    def test_a_wild_store(self):
        self.assert_stops("int *volatile p = (int *)0x70000000;\nint main(void) {\n    *p = 1;\n}\n",
                          "a.c:3", "0x70000000")

    def test_a_load_through_a_null_pointer(self):
        self.assert_stops("int *volatile p;\nint main(void) {\n    return p[5];\n}\n", "a.c:3", "null")

    def test_a_null_pointer_that_the_optimiser_sees(self):
        for field in "abcde":
            self.assert_stops("struct s { int a, b, c, d, e; };\n"
                              f"static void set(struct s *p) {{ p->{field} = 1; }}\n"
                              "int main(void) { set(0); }\n", "a.c:2", "null")

    def test_a_pointer_to_another_memory(self):
        self.write("machine.json", (ROOT / "tests" / "machines" / "assorted.json").read_text())
        for use in ["p = (char *)text;", "p = (char *)(text + x);", "p = table[x];", 'printf("%s.", text);']:
            with self.subTest(use):
                self.write("a.c", '#include <stdio.h>\n__attribute__((address_space(1))) char text[] = "far";\n'
                                  "char *volatile p, *table[] = {0, (char *)text}; volatile int x; "
                                  f"int main(void) {{ {use} }}\n")
                self.assert_fails("run a.c --target machine.json", "a.c:3", "address space 1")

    def test_a_result_that_is_not_the_operations_outputs(self):
        self.write("machine.json", (ROOT / "tests" / "machines" / "assorted.json").read_text())
        for members, name in [("char a, b;", "split"), ("int a, b, c;", "split"), ("int b;", "send")]:
            with self.subTest(members):
                self.write("a.c", f"struct s {{ {members} }} weir_op_{name}(int);\n"
                                  f"int main(void) {{ return weir_op_{name}(1).b; }}\n")
                self.assert_fails("run a.c --target machine.json", "a.c:2", f"'{name}' takes 1 word and gives")

    def test_a_stack_overflow(self):
        self.assert_stops("volatile int x;\n"
                          "int down(int n) { volatile char a[999]; a[x] = n; return down(n + 1) ^ a[x]; }\n"
                          "int main(void) { return down(0); }\n", "a.c:2", "stack overflow")

    def test_the_cycle_limit(self):
        self.assert_stops("volatile int x;\nint main(void) {\n    for (;;) x++;\n}\n", "a.c:3", "after 10000",
                          options="--max-cycles 10000")

    def test_output_before_a_fault_is_kept(self):
        self.write("a.c", '#include <stdio.h>\n#include <stdlib.h>\n'
                          'int main(void) {\n    puts("so far");\n    abort();\n}\n')
        self.assertEqual(self.assert_fails("run a.c --target tta", "a.c:5", "abort").stdout, b"so far\n")
