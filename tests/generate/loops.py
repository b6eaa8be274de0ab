"""Random C programs of many loops, with random dependences and no undefined behaviour.

Each loop is in a function of its own, and is a header, some statements and perhaps an early exit. Its index `i` is in
[0, n), and n is at most TRIPS. All integer arithmetic on data is unsigned, and whatever has a side effect is a
statement of its own. The program prints a digest of all its data after each call, under the function's name."""

import random
from collections.abc import Callable
from dataclasses import dataclass, field

TRIPS = 200
REACH = 4 * TRIPS + 40  # of a subscript
LOOPS = 8
ARRAYS = ["A", "B", "C"]

PRELUDE = f"""\
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {{ TRIPS = {TRIPS}, REACH = {REACH}, SIZE = 3 * REACH, WIDTH = 12 }};
struct node {{ struct node *next; unsigned key, value; }};

static unsigned A[SIZE], B[SIZE], C[SIZE], spare[WIDTH], *heap, state, grid[TRIPS][WIDTH];
static unsigned char bytes[SIZE];
static double reals[SIZE];
static int shuffled[TRIPS], clashing[TRIPS], crowded[TRIPS];
static unsigned *rows[TRIPS], *shared_rows[TRIPS];
static struct node *list;
/* After `last`, these hold what would fault or spin. */
static unsigned *valid[TRIPS], positive[TRIPS], goal;
static volatile int unknown, again;
static unsigned outcome;

static unsigned work(unsigned x) {{
    for (int k = 0; k < 120; k++)
        x = (x ^ x >> 15) * 2654435761u + 1;
    return x;
}}
static unsigned uneven(unsigned x) {{
    for (unsigned k = x % 256; k > 0; k--)
        x = x * 69069u + (x >> 9);
    return x;
}}
static unsigned branch(unsigned x, int depth) {{
    return depth ? branch(x * 3 + 1, depth - 1) ^ branch(x >> 1, depth - 1) * 5 : x;
}}
static unsigned settle(unsigned long x) {{
    unsigned steps = 0;
    for (; x != 1; steps++)
        x = x % 2 ? 3 * x + 1 : x / 2;
    return steps;
}}
static double fade(double x) {{
    for (int k = 0; k < 60; k++)
        x = x * 0.97 + 1 / (3 + x * x);
    return x;
}}
static unsigned advance(unsigned x) {{ return state = work(state + x); }}
static void bump(unsigned *place, unsigned x) {{ *place = *place * 3 + work(x); }}
static unsigned fold(unsigned *buffer, int count, unsigned x) {{
    for (int k = 0; k < count; k++)
        buffer[k] = x = uneven(x) + k;
    for (int k = count; k-- > 0;)
        x = x * 7 + buffer[k];
    return x;
}}

static void end_at(int last) {{
    for (int i = 0; i < TRIPS; i++) {{
        positive[i] = i <= last ? 1000 + i : 0;
        valid[i] = i <= last ? &positive[i] : NULL;
    }}
    goal = work(positive[last]);
}}
static void set_up(void) {{
    heap = calloc(WIDTH, sizeof *heap);
    for (int i = 0; i < SIZE; i++) {{
        A[i] = rand();
        B[i] = rand();
        C[i] = rand();
        reals[i] = rand() % 1000 / 7.0;
    }}
    for (int i = 0; i < TRIPS; i++) {{
        shuffled[i] = i * 77 % TRIPS;
        clashing[i] = rand() % (3 * TRIPS);
        crowded[i] = rand() % 5;
        rows[i] = calloc(WIDTH, sizeof **rows);
        shared_rows[i] = i % 50 == 49 ? rows[i - 2] : rows[i];
        struct node *node = malloc(sizeof *node);
        *node = (struct node){{list, i, i * i}};
        list = node;
    }}
}}
static unsigned long digest(unsigned long sum, const void *data, size_t size) {{
    for (size_t i = 0; i < size; i++)
        sum = sum * 1000003 + ((const unsigned char *)data)[i];
    return sum;
}}
__attribute__((noinline)) static void show(const char *name, unsigned result) {{
    unsigned long sum = digest(digest(digest(state, A, sizeof A), B, sizeof B), C, sizeof C);
    sum = digest(digest(digest(sum, bytes, sizeof bytes), reals, sizeof reals), grid, sizeof grid);
    for (const struct node *node = list; node; node = node->next)
        sum = digest(sum + node->value, rows[node->key], WIDTH * sizeof **rows);
    printf("%s: %u %lx %d %d\\n", name, result, sum, errno, rand());
    errno = 0;
}}
"""

# Each is the text before the body, and that which ends it. Those that count up in ones come first.
HEADERS = [
    ("for (i = 0; i < n; i++) {", "}"),
    ("for (i = 0; i < n; i++) {", "}"),
    ("for (unsigned u = 0; u != (unsigned)n; u++) { i = u;", "}"),
    ("for (size_t z = 0; z < (size_t)n; z++) { i = z;", "}"),
    ("for (unsigned char c = 0; c < n; c++) { i = c;", "}"),
    ("for (unsigned char c = 200; c != (unsigned char)(200 + n); c++) { i = (unsigned char)(c - 200);", "}"),
    ("for (unsigned *walk = p; walk < p + n; walk++) { i = walk - p;", "}"),
    ("for (struct node *node = list; node && i < n; node = node->next, i++) {", "}"),
    ("if (n > 0) do {", "} while (++i < n);"),
    ('for (unsigned item; i < n && scanf("%u", &item) == 1; i++) { x ^= item;', "}"),
    ("for (char line[32]; i < n && fgets(line, sizeof line, stdin); i++) { x = atoi(line);", "}"),
    ('if (n) for (unsigned item; scanf("%u", &item) == 1 && item % 99; i = i + 1 < n ? i + 1 : 0) { x = item;', "}"),
    ("for (i = n - 1; i >= 0; i--) {", "}"),
    ("for (short s = n; s-- > 0;) { i = s;", "}"),
    ("for (i = 1; i < n; i += 3) {", "}"),
]
ASCENDING_HEADERS = 12


@dataclass
class Loop:
    """`tame` is the chance that a choice keeps the iterations independent."""
    random: random.Random
    tame: float
    has_node: bool = False
    unbounded: bool = False  # it may have more than TRIPS iterations
    has_cursor: bool = False
    values: list[str] = field(default_factory=lambda: ["(unsigned)i", "seed"])
    after: list[str] = field(default_factory=list)  # statements that show what the loop leaves behind

    def pick(self, *choices: str) -> str:
        return self.random.choice(choices)

    def either(self, tame: list[str], wild: list[str]) -> str:
        return self.random.choice(tame if self.random.random() < self.tame else wild)

    def affine(self) -> str:
        scale, offset = self.random.choice([-2, -1, 0, 1, 1, 1, 2, 3]), self.random.choice([0, 1, 2, 7, 30])
        return f"{scale} * i + {offset + (-scale * TRIPS if scale < 0 else 0)}"

    def subscript(self) -> str:
        return self.either(["i"], [self.affine(), self.affine(), "i / 2", "i % 7", "n - 1 - i", "i + n", "i ^ 1",
                                   "(unsigned char)(i * 3)", "shuffled[i]", "clashing[i]", "crowded[i]",
                                   f"{self.pick(*self.values)} % {REACH}"])

    def place(self) -> str:
        column = self.random.randrange(12)
        return self.either([f"{self.pick(*ARRAYS, 'p', 'p', 'q', 'bytes')}[{self.subscript()}]"] * 5
                           + [f"rows[i][{column}]", f"grid[i][{column}]"] + ["node->value"] * 4 * self.has_node,
                           [f"{self.pick(*ARRAYS, 'p', 'q')}[{self.subscript()}]"] * 4
                           + [f"shared_rows[i][{column}]", f"((unsigned char *)p)[{self.affine()}]",
                              f"grid[i / 2][{column}]"])

    def value(self, depth: int = 2) -> str:
        if depth == 0 or self.random.random() < 0.25:
            return self.pick(f"(unsigned){self.place()}", self.values[-1], self.pick(*self.values))
        a, b = self.value(depth - 1), self.value(depth - 1)
        return self.pick(f"({a} + {b})", f"({a} ^ {b} >> 3)", f"({a} * {b} + 1)", f"({a} % 5 ? {b} : 9u)")

    def heavy(self) -> str:
        value = self.value(1)
        return self.pick(f"work({value})", f"work({value})", f"uneven({value})", f"branch({value}, 6)")

    def name(self, value: str) -> str:
        self.values.append(f"v{len(self.values)}")
        return f"unsigned {self.values[-1]} = {value};"

    def condition(self) -> str:
        return f"{self.value(1)} % {self.pick('2', '3', '17', '61')} == 0"

    # ---- Statements ----

    def store(self) -> str:
        return f"{self.place()} {self.pick('=', '=', '+=', '^=')} {self.pick(self.value(), self.heavy())};"

    def update(self) -> str:
        place = f"{self.pick(*ARRAYS, 'p')}[{self.pick('shuffled', 'clashing', 'clashing', 'crowded')}[i]]"
        return self.pick(f"{place} = work({place} + {self.value(1)});", f"bump(&{place}, {self.value(1)});")

    def reduction(self) -> str:
        value = self.values[-1]
        return self.pick(f"sum += {value};", f"sum -= {value};", f"sum ^= {value};", f"sum *= {value} | 1;",
                         f"wide += {value};", f"narrow += {value};", f"sum += {self.condition()};",
                         f"if ({value} > best) best = {value};", f"if ({value} > best) {{ best = {value}; at = i; }}",
                         f"if ({self.condition()}) at = i;", f"x = {value};", f"q[0] += {value};")

    def real(self) -> str:
        value = f"fade({self.pick(f'{self.values[-1]} % 1000 / 3.0', f'reals[{self.subscript()}]')})"
        return self.pick(f"total += {value};", f"single += (float){value} * (i % 9 ? 1 : 1e6f);",
                         f"reals[{self.subscript()}] = {value};", f"total = total / 2 + {value};",
                         f"total += fmax(sqrt({self.values[-1]} % 100 - 1.0), 0);")

    def recurrence(self) -> str:
        value = self.value(1)
        kind = self.pick(f"x = work(x + {value})", "x = x * 1103515245u + 12345", f"advance({value})", "rand()",
                         f"best = uneven(best ^ {value})")
        return self.name(f"({kind})")

    def scratch(self) -> str:
        buffer = self.pick("spare", "heap", "local")
        if self.random.random() < 0.5:
            self.after.append(f"sum += digest(0, {buffer}, sizeof spare);")
        count = self.either(["WIDTH", "width"], ["1 + i % WIDTH", "WIDTH - 1"])
        stale = self.either(["0"], [f"{buffer}[WIDTH - 1]", f"{buffer}[i % WIDTH]"])
        value = self.value(1)
        fill = self.pick(f"fold({buffer}, {count}, {value});",
                         f"for (int j = 0; j < {count}; j++) {buffer}[j] = work({value} + j);",
                         f"memset({buffer}, 0, ({count}) * sizeof *heap); {buffer}[{value} % 3] += work(i);",
                         f"memcpy({buffer}, rows[i], ({count}) * sizeof *heap); {buffer}[0] += work(i);")
        guard = self.either([""], ["", f"if ({self.condition()}) "])
        return f"{guard}{{ {fill} }} " + self.name(f"{buffer}[0] + {buffer}[{self.pick('0', '2')}] + {stale}")

    def nest(self) -> str:
        value = self.value(1)
        row = self.either(["rows[i]", "grid[i]", "(p + 4 * i)"], ["shared_rows[i]", "grid[i / 2]", "(p + 3 * i)"])
        other = self.either([row, "(C + i)"], ["rows[i ? i - 1 : 0]", "grid[n - 1 - i]", "(q + i)"])
        bounds = self.pick("j = 0; j < i", "j = i; j < n", "j = 0; j <= i")
        array = self.pick(*ARRAYS, "q")
        triangle = f"for (int {bounds}; j++) "
        return self.pick(f"for (int j = 0; j < 4; j++) {row}[j] = work({other}[j] + {value});",
                         f"{triangle}p[i] = p[i] * 3 + {array}[j];",
                         f"{triangle}{array}[j] += {value};",
                         f"{triangle}sum += {array}[i + j] * {value};")

    def output(self) -> str:
        value = self.pick(self.values[-1], self.heavy())
        return self.pick(f'printf("%d %u\\n", i, {value});', f"putchar('a' + {value} % 26);",
                         f'fprintf(stderr, "%x\\n", {value});', f'{{ printf("%u\\n", {value}); fflush(stdout); }}',
                         f'{{ char text[16]; snprintf(text, sizeof text, "%u", {value}); puts(text); }}',
                         f'printf("%.3f\\n", fade({value} % 99));')

    def allocation(self) -> str:
        return (f"{{ unsigned *block = malloc(WIDTH * sizeof *block); sum += fold(block, WIDTH, {self.value(1)}); "
                "free(block); }")

    def cursor(self) -> str:
        """Other counters than `i`. None moves by more than REACH in all."""
        if self.has_cursor or self.unbounded:
            return self.store()
        self.has_cursor = True
        self.after.append("sum += count + (cursor - q);")
        value, array = self.values[-1], self.pick(*ARRAYS, "p")
        return self.pick(f"if ({self.condition()}) {array}[count++] = {value};", f"*cursor++ = {value};",
                         f"{array}[count] += {value}; count += 3;", "cursor[1] = work(cursor[0]); cursor += 2;",
                         f"*cursor ^= {value}; cursor += {value} % 3;", f"{array}[REACH - ++count] = {value};",
                         f"{array}[count] = {value}; count = i;", f"{array}[count] += {value}; count += unknown;")

    def library(self) -> str:
        value, source = self.value(1), f"{self.pick(*ARRAYS, 'q')} + ({self.subscript()})"
        return self.pick(f"memmove(p + {self.pick('i', '2 * i', '3 * i')}, {source}, 2 * sizeof *p);",
                         f"memset(bytes + ({self.affine()}), {value} & 255, {self.pick('1', '2', 'i % 4')});",
                         f"sum += memcmp({source}, C + i, 8) > 0;",
                         f'sprintf(words, "%u", {value}); sum += strlen(words) + strtoul(words, NULL, 16);',
                         f'errno = 0; sum += strtol({value} % 40 ? "7" : "99999999999999999999", NULL, 10) + 0ul; '
                         "sum += errno;",
                         f"{{ int power; reals[i] = frexp({value}, &power); sum += power; }}",
                         f"{{ unsigned own = {value}; sum += rand_r(&own) + own; }}")

    def choice(self) -> str:
        return (f"switch ({self.value(1)} % 5) {{ case 0: {self.store()} case 1: {self.reduction()} break; "
                f"case 3: {self.random.choice([self.store, self.update, self.output])()} }}")

    def relink(self) -> str:
        """The walk reads `next` after the body has changed it."""
        if not self.has_node:
            return self.store()
        return self.pick("if (node->next) node->next->value += work(node->value);",
                         f"if (node->next && node->next->next && {self.condition()}) {{ struct node *a = node->next, "
                         "*b = a->next; node->next = b; a->next = b->next; b->next = a; }")

    def guarded(self) -> str:
        return f"if ({self.condition()}) {self.random.choice([self.store, self.update, self.output])()}"

    def skip(self) -> str:
        return f"if ({self.condition()}) continue;"

    def statement(self) -> str:
        kinds: list[Callable[[], str]] = [self.store, self.update, self.reduction, self.real, self.recurrence,
                                          self.scratch, self.nest, self.output, self.allocation, self.guarded,
                                          self.skip, self.cursor, self.library, self.choice, self.relink]
        return self.random.choices(kinds, [6, 2, 4, 3, 3, 3, 3, 2, 0.5, 2, 0.5, 3, 3, 1, 2])[0]()

    def early_exit(self, hazardous: bool, fatal: bool) -> str:
        leave = self.pick("break;", "break;", "goto out;", "return sum + i;")
        if fatal:
            leave = '{ show("exit", sum); exit(0); }'
        if hazardous:
            hazard = self.pick("*valid[i]", "settle(positive[i])", "seed / positive[i]")
            return f"{self.name(f'work({hazard})')} wide += {self.values[-1]}; if (work(positive[i]) == goal) {leave}"
        return self.pick(f"if ({self.heavy()} % 97 == 0) {leave}",
                         f"wide += {self.heavy()} % 100; if (wide > {self.random.randrange(9000)}) {leave}")


def function(chance: random.Random, name: str, last: bool) -> str:
    header = chance.randrange(len(HEADERS))
    opening, closing = HEADERS[header]
    loop = Loop(chance, chance.choice([1, 1, 0.9, 0.7, 0.4]), "node" in opening, "item % 99" in opening)
    if "scanf" in opening or "fgets" in opening:
        loop.values.append("x")
    count = chance.choice([1, 1, 2, 2, 3, 5])
    exit_place = chance.randrange(count + 1) if last or chance.random() < 0.3 else None
    hazardous = header < ASCENDING_HEADERS and chance.random() < 0.6
    body = [loop.name(loop.heavy())]
    for place in range(count + 1):
        if place == exit_place:
            # An iteration that skipped the exit would let the loop run on into the hazards.
            body.append(loop.early_exit(hazardous and not any("continue" in line for line in body), last))
        if place < count:
            body.append(loop.statement())
    if chance.random() < 0.7:
        body.append(chance.choice([loop.reduction, loop.store])())
    results = [result for result in ["x", "best", "at", "narrow", "i"] if chance.random() < 0.7]
    lines = ["int i = 0, at = -1, count = 0, width = WIDTH + unknown; char words[16];",
             "unsigned x = seed, sum = 1, best = 0, local[WIDTH] = {0}, *cursor = q;",
             "unsigned long wide = 0; unsigned char narrow = 0; double total = 0; float single = 0;",
             opening, *(f"    {line}" for line in body), closing, "sum += 5;", "out:", *loop.after,
             'printf("%lu %a %a\\n", wide, total, single);', f"return {' * 31u + '.join(['sum', *results])};"]
    attribute = chance.choice(["__attribute__((noinline)) ", "__attribute__((noinline)) static ", "static "])
    text = "".join(f"    {line}\n" for line in lines)
    return f"{attribute}unsigned {name}(unsigned *p, unsigned *q, int n, unsigned seed) {{\n{text}}}\n"


def calls(chance: random.Random, name: str) -> str:
    """Each is in a loop that runs once, so that the compiler expects the time to go there and not to the digests."""
    text = ""
    for entry in range(chance.choice([1, 2, 3])):
        first, second = chance.sample(ARRAYS, 2)
        offset = chance.choice([0, 1, 2, TRIPS - 1, TRIPS, REACH])
        p, q = chance.choice([(first, second), (f"{first} + {REACH}", f"{second} + {REACH}"),
                              (first, f"{first} + {offset}"), (f"{first} + {offset}", first)])
        trips = chance.choice([TRIPS, chance.randrange(50, TRIPS)] + [0, 1, 2, 9] * (entry > 0))
        text += (f"    end_at({chance.randrange(TRIPS)});\n"
                 "    for (again = 1; again; again--)\n"
                 f"        outcome = {name}({p}, {q}, {trips} + unknown, {chance.randrange(1 << 30)} + unknown);\n"
                 f'    show("{name}", outcome);\n')
    return text


def program(seed: int) -> str:
    chance = random.Random(seed)
    names = [f"loop{number}" for number in range(LOOPS)]
    functions = "\n".join(function(chance, name, name == names[-1]) for name in names)
    main = "".join(calls(chance, name) for name in names)
    return f"{PRELUDE}\n{functions}\nint main(void) {{\n    set_up();\n{main}    return 0;\n}}\n"


def standard_input(seed: int) -> bytes:
    """It may run out in the middle of a loop."""
    chance = random.Random(seed)
    return "".join(f"{chance.randrange(10**9)}\n" for _ in range(chance.randrange(TRIPS, 6 * TRIPS))).encode()
