/* The effects of calls in small C programs, each against a line that spells them out. */
#include "ir/effects.h"
#include "hosted_module.h"

#include <llvm-c/Analysis.h>
#include <stdio.h>

typedef struct {
    Arena *arena;
    LLVMModuleRef module;
    EffectFinder *finder;
} Program;

static Program analyse(const char *source) {
    Arena *arena = arena_new();
    LLVMModuleRef module = hosted_module(arena, source);
    return (Program){arena, module, effect_finder_new(arena, module)};
}

static const Effects *effects_in_main(const Program *program, const char *callee) {
    LLVMValueRef call = call_in(program->module, "main", callee);
    if (!call)
        g_error("main does not call %s", callee);
    return effects_of(program->finder, call);
}

static const char *object_name(const Program *program, int object) {
    static const char *const names[] = {"elsewhere", "errno", "ctype", "constants", "stdin", "stdout", "stderr"};
    LLVMValueRef value = alias_object_value(effect_aliases(program->finder), object);
    if (!value)
        return object <= OBJECT_STDERR ? names[object] : "varargs";
    return ir_name(ir_callee(value) ? ir_callee(value) : value);
}

static int compare_words(const void *first, const void *second) {
    return strcmp(*(char *const *)first, *(char *const *)second);
}

static const char *sorted(Arena *arena, GPtrArray *words, const char *separator) {
    g_ptr_array_sort(words, compare_words);
    g_ptr_array_add(words, NULL);
    return arena_adopt(arena, g_strjoinv(separator, (char **)words->pdata), g_free);
}

/* "r", "w", or "W" if it is certain; "@" if it is through an operand; the bytes; and the objects. */
static char *describe_access(const Program *program, const Access *access) {
    GPtrArray *objects = arena_list(program->arena);
    for (int i = 0; i < access->objects.count; i++)
        g_ptr_array_add(objects, (char *)object_name(program, access->objects.objects[i]));
    const char *kind = access->is_certain ? "W" : access->writes ? "w" : "r";
    unsigned long long bytes = LLVMIsAConstantInt(access->bytes) ? LLVMConstIntGetZExtValue(access->bytes) : 0;
    return arena_printf(program->arena, "%s%s%.0llu:%s", kind, access->pointer ? "@" : "", bytes,
                        sorted(program->arena, objects, ","));
}

static void check(const Program *program, const char *callee, const char *expected) {
    static const char *const traits[] = {"unknown", "ends",      "input", "output",      "world",  "random",
                                         "heap",    "temporary", "errno", "reads-errno", "thread", "fragile"};
    const Effects *effects = effects_in_main(program, callee);
    GString *text = arena_string(program->arena);
    for (size_t i = 0; i < G_N_ELEMENTS(traits); i++)
        if (effects->traits >> i & 1)
            g_string_append_printf(text, "%s ", traits[i]);
    g_string_append(text, effects->keeps_pointers ? "keeps " : "");
    GPtrArray *accesses = arena_list(program->arena);
    for (guint i = 0; i < effects->accesses->len; i++)
        g_ptr_array_add(accesses, describe_access(program, &g_array_index(effects->accesses, Access, i)));
    g_string_append(text, sorted(program->arena, accesses, " "));
    g_assert_cmpint(!effects->culprit, ==, !(effects->traits & EFFECT_UNKNOWN));
    g_assert_cmpstr(effects->culprit ? "unknown" : g_strchomp(text->str), ==, expected);
}

static void test_summaries(void) {
    Program p = analyse(
        "typedef struct N { struct N *next; int v; } N; typedef struct { int *p; long pad[4]; } Big;\n"
        "int a[9], b[9], total, *kept; N nodes[2] = {{&nodes[1]}}; const int table[] = {3, 1, 4, 1, 5};\n"
        "_Thread_local int mine; volatile int port; _Atomic int shared;\n"
        "F void set(int *p) { p[2] = 1; }  F void set_a(int *p) { set(p + 1); }  F void set_b(int *p) { set(p); }\n"
        "F void set_any(int *p, int i) { p[i] = 1; }\n"
        "F int pure(int i) { return table[i]; }\n"
        "F int local(int i) { int t[8]; for (int k = 0; k < 8; k++) t[k * i & 7] = k; return t[i]; }\n"
        "F void walk(N *n) { if (n) { walk(n->next); total += n->v; } }\n"
        "F void down(int *p, int n) { if (n) { down(p + 1, n - 1); *p = n; } }\n"
        "F void keep(int *p) { kept = p; }\n"
        "F void poke(Big *s) { s->p = b; }  F void copied(Big s) { poke(&s); *s.p = 1; }  const Big big = {a};\n"
        "F void each(int n, ...) { va_list l; va_start(l, n); while (n--) *va_arg(l, int *) = 0; va_end(l); }\n"
        "F int vla(int n) { int t[n]; for (int k = 0; k < n; k++) t[k] = k * k; return t[n / 2]; }\n"
        "F void count(void) { total++; }  F void clear(void) { a[0] = 0; }  void (*steps[])(void) = {count, clear};\n"
        "F void step(int i) { steps[i](); }\n"
        "F void own(void) { mine++; }  F void out(void) { port = 1; }  F void sync(void) { shared++; }\n"
        "int main(int n) { set_a(a); set_b(b); set_any(a, n); walk(nodes); down(b, n); keep(a); copied(big);\n"
        "    each(n, b); step(n); own(); out(); sync(); return pure(n) + local(n) + vla(n); }");
    check(&p, "set_a", "w@16:a");
    check(&p, "set_b", "w@12:b");
    check(&p, "set_any", "fragile w@:a");
    check(&p, "pure", "");
    check(&p, "local", "fragile");
    check(&p, "walk", "fragile r:nodes r:nodes r:total r@12:nodes r@8:nodes w:total");
    check(&p, "down", "fragile w@:b");
    check(&p, "keep", "fragile keeps w:kept");
    check(&p, "copied", "fragile w:a,b");
    check(&p, "each", "fragile keeps r:varargs w:b");
    check(&p, "vla", "fragile");
    check(&p, "step", "fragile r:steps r:total w:a,total");
    check(&p, "own", "thread fragile r:mine w:mine");
    check(&p, "out", "world fragile w:port");
    check(&p, "sync", "unknown");
    g_assert_true(function_is_recursive(p.finder, LLVMGetNamedFunction(p.module, "walk")));
    g_assert_false(function_is_recursive(p.finder, LLVMGetNamedFunction(p.module, "step")));
    arena_free(p.arena);
}

static void test_fields(void) {
    Program p = analyse(
        "typedef struct { int *left, *right; double weight; } Pair; typedef struct { int *first; } Head;\n"
        "typedef struct { long id; Pair pair; } Outer; Outer outer; Pair one, two, three; int a, b, c;\n"
        "F void fill(Pair *p, int *l, int *r) { p->left = l; p->right = r; }\n"
        "F void lend(Pair *p, Pair *q) { p->weight = q->weight; p->right = &c; }\n"
        "F void bytes(char *to, char *from, int n) { while (n--) *to++ = *from++ ^ n; }\n"
        "F void left(Pair *p) { *p->left = 1; }  F void right(Pair *p) { *p->right = 1; }\n"
        "F void punned(Head *h) { *h->first = 1; }  F void copy(Pair *p) { *p->left = 2; }\n"
        "F long hide(int *p) { return ~(long)p; }  F void cast(long x) { *(int *)~x = 1; }\n"
        "F void set_left(Pair *p) { p->left = 0; }  F void set_right(Outer *o) { o->pair.right = 0; }\n"
        "F void set_inner(Outer *o) { o->pair.left = 0; }  F void set_any(int **p) { *p = 0; }\n"
        "F void set_id(long *p) { *p = 0; }  F void set_char(char *p) { *p = 0; }\n"
        "int main(int n) { fill(&one, &a, &b); lend(&two, &one); bytes(&three, &one, n); left(&one); right(&two);\n"
        "    punned(&one); copy(&three); cast(hide(&c)); set_left(&outer.pair); set_right(&outer); set_inner(&outer);\n"
        "    set_any(&outer.pair.left); set_id(&outer.id); set_char(&outer); }");
    check(&p, "left", "fragile r@8:one w:a");
    check(&p, "right", "fragile r@16:two w:c");
    check(&p, "punned", "fragile r@8:one w:a,b");
    check(&p, "copy", "fragile r@8:three w:a,b");
    check(&p, "cast", "fragile w:c");
    static const char *const setters[] = {"set_left", "set_right", "set_inner", "set_any", "set_id", "set_char"};
    static const char *const meetings[] = {"x.xx.x", ".x.x.x", "x.xx.x", "xxxx.x", "....xx", "xxxxxx"};
    for (size_t i = 0; i < G_N_ELEMENTS(setters); i++)
        for (size_t j = 0; j < G_N_ELEMENTS(setters); j++)
            g_assert_cmpint(accesses_may_meet((Access *)effects_in_main(&p, setters[i])->accesses->data,
                                              (Access *)effects_in_main(&p, setters[j])->accesses->data),
                            ==, meetings[i][j] == 'x');
    arena_free(p.arena);
}

static void test_library(void) {
    Program p = analyse(
        "char text[64], format[8], *end; int a[9], n, calls; void *block;\n"
        "F double root(double x) { return sqrt(x); }  F int failed(void) { return errno; }\n"
        "F int digit(int c) { return isdigit(c); }\n"
        "F int scratch(int k) { int *t = calloc(k, 4); t[k / 3] = 1; int r = t[k / 2]; free(t); return r; }\n"
        "F void grow(int k) { block = realloc(block, k); }  F void drop(void) { free(block); }\n"
        "F void parsed(void) { *end = 0; }  F void sure(int k) { assert(k); }\n"
        "int order(const void *x, const void *y) { calls++; return *(int *)x - *(int *)y; }\n"
        "F void counted(void) { printf(\"%d%%%n\", 1, &n); }  F void blamed(void) { printf(\"%-9m\"); }\n"
        "F void plain(void) { printf(\"%%n %s\", text); }  F void any(void) { printf(format, text); }\n"
        "F void say(const char *f, ...) { va_list l; va_start(l, f); vfprintf(stderr, \"%s\", l); va_end(l); }\n"
        "F void wipe(int *p) { memset(p, 0, 20); }\n"
        "int main(int k) { grow(k); drop(); strtod(text, &end); parsed(); sure(k); qsort(a, k, 4, order); counted();\n"
        "    blamed(); plain(); any(); say(\"\", text); wipe(a); memcpy(a, text, k); snprintf(text, 9, \"%d\", "
        "rand());\n"
        "    return root(k) + failed() + digit(k) + scratch(k); }");
    check(&p, "root", "errno");
    check(&p, "failed", "reads-errno r:errno");
    check(&p, "digit", "");
    check(&p, "scratch", "temporary errno fragile");
    check(&p, "drop", "heap fragile r:block w:realloc");
    check(&p, "strtod", "errno keeps r@:text w@8:end");
    check(&p, "parsed", "fragile r:end w:text");
    check(&p, "sure", "ends fragile");
    check(&p, "qsort", "fragile r:calls r@:a r@:a w:calls w@:a");
    check(&p, "counted", "output errno fragile r:n w:n");
    check(&p, "blamed", "output errno reads-errno fragile");
    check(&p, "plain", "output errno fragile r:text");
    check(&p, "any", "output errno reads-errno fragile r:format,text w:text");
    check(&p, "say", "output errno fragile keeps r:text");
    check(&p, "wipe", "w@20:a");
    check(&p, "llvm.memcpy.p0.p0.i64", "W@:a r@:text");
    check(&p, "rand", "random fragile");
    check(&p, "snprintf", "errno fragile w@9:text");
    g_assert_true(is_fresh_allocation(call_in(p.module, "grow", "realloc")));
    g_assert_false(is_fresh_allocation(call_in(p.module, "drop", "free")));
    g_assert_null(program_obstacle(p.finder, &(LLVMValueRef){0}));
    g_assert_false(program_minds_threads(p.finder));
    arena_free(p.arena);
}

static void test_streams(void) {
    Program p = analyse(
        "typedef struct { FILE *in, *out, *both, *again; } Files; Files files; char line[80]; int a, *sent, *got;\n"
        "F void start(Files *f) { f->in = fopen(\"a\", \"rb\"); f->out = fopen(\"b\", \"w\");\n"
        "    f->both = fopen(\"c\", \"r+\"); f->again = freopen(\"e\", \"w+\", fopen(\"d\", \"r\")); }\n"
        "F int in(Files *f) { return getc(f->in); }  F void out(Files *f) { putc(1, f->out); }\n"
        "F int both(Files *f) { return getc(f->both); }  F int again(Files *f) { return getc(f->again); }\n"
        "F int peek(Files *f) { return feof_unlocked(f->in); }  F void all(void) { fflush(0); }\n"
        "F void pass(FILE *f) { sent = &a; fwrite(&sent, 8, 1, f); fread(&got, 8, 1, f); }\n"
        "F void use(void) { *got = 1; }\n"
        "int main(void) { start(&files); out(&files); all(); pass(files.both); use(); fgets(line, 80, stdin);\n"
        "    scanf(\"%d\", &a); return in(&files) + both(&files) + again(&files) + peek(&files); }");
    check(&p, "in", "input errno fragile r@8:files");
    check(&p, "out", "output errno fragile r@16:files");
    check(&p, "both", "world errno fragile r@24:files");
    check(&p, "again", "world errno fragile r@32:files");
    check(&p, "peek", "world r:fopen r@8:files");
    check(&p, "all", "world errno fragile");
    check(&p, "use", "fragile r:got w:a");
    check(&p, "fgets", "input errno fragile w@80:line");
    check(&p, "__isoc99_scanf", "input errno fragile w@:a");
    const Effects *line = effects_in_main(&p, "fgets");
    g_assert_true(line->is_stream_call && line->stream && line->delimiter == '\n' && !line->factors[1]);
    g_assert_cmpint(LLVMConstIntGetZExtValue(line->factors[0]), ==, 80);
    arena_free(p.arena);
}

static void test_unknown_code(void) {
    Program p = analyse("int a, b, c, *via = &b, *mine = &c, exported_n; char text[9]; int *lend(int **);\n"
                        "__attribute__((weak)) int replaceable(void) { return 1; }\n"
                        "F void theirs(int *p) { *p = 1; }  F void ours(void) { *mine = 1; }\n"
                        "F void greet(void) { puts(\"hello\"); }  F void complain(void) { putc(1, stderr); }\n"
                        "F void stop(int k) { if (k) exit(1); }\n"
                        "int main(int k) { theirs(lend(&via)); ours(); stdout = fmemopen(text, 9, \"w\"); greet();\n"
                        "    complain(); stop(k); return replaceable(); }");
    check(&p, "lend", "unknown");
    check(&p, "replaceable", "unknown");
    check(&p, "theirs", "w@4:b,elsewhere,exported_n,text,via");
    check(&p, "ours", "fragile r:mine w:c");
    check(&p, "greet", "unknown");
    check(&p, "complain", "output errno fragile");
    check(&p, "stop", "unknown");
    arena_free(p.arena);
    p = analyse("int a, b, *last = &b; void later(void (*)(int **)); void back(int **p) { *p = &a; last = *p + 1; }\n"
                "F void use(void) { *last = 1; }  int main(void) { later(back); use(); }");
    check(&p, "use", "fragile r:last w:a,b");
    g_assert_true(object_set_has(alias_escaped(effect_aliases(p.finder)),
                                 alias_object_of(effect_aliases(p.finder), LLVMGetNamedGlobal(p.module, "a"))));
    arena_free(p.arena);
}

/* A pool of blocks of all kinds, with a number among them that is cast to a pointer. */
static void test_cast_numbers(void) {
    Program p = analyse("void *pool[4]; int a; int get(void) { return a; }\n"
                        "F void fill(long k) { pool[k & 3] = get; pool[k >> 2] = (void *)k; pool[0] = (void *)1; }\n"
                        "F int call(int k) { *(void **)pool[k] = get; return ((int (*)(void))pool[k / 2])(); }\n"
                        "F void change(void) { a++; }\n"
                        "int main(int k) { change(); fill(k); return call(k); }");
    check(&p, "call", "fragile r:a r:pool");
    arena_free(p.arena);
}

static void check_obstacle(const char *source, const char *word) {
    Program p = analyse(source);
    LLVMValueRef culprit;
    const char *clause = program_obstacle(p.finder, &culprit);
    g_assert_true(word ? clause && strstr(clause, word) && culprit : !clause);
    arena_free(p.arena);
}

static void test_obstacles(void) {
    check_obstacle("jmp_buf j; F void leave(void) { longjmp(j, 1); }  void on(int s) { leave(); }\n"
                   "int main(void) { signal(SIGINT, on); return setjmp(j); }",
                   "longjmp");
    check_obstacle("jmp_buf j; volatile int seen; void on(int s) { seen = 1; }\n"
                   "int main(void) { signal(SIGINT, on); if (!setjmp(j)) longjmp(j, 1); }",
                   NULL);
    check_obstacle("void on(int s) { puts(\"oh\"); }  int main(void) { signal(SIGSEGV, on); }", "faults");
    check_obstacle("int feenableexcept(int); int main(void) { feenableexcept(4); }", "trap");
}

static void test_redirection(void) {
    Program p = analyse("F void to(FILE *f, char *s, int k) { printf(\"%d %s\", k, s); puts(s); putc(k, stdout);\n"
                        "    fflush(stdout); }\n"
                        "int main(int k, char **s) { to(stderr, *s, k); printf(\"%n\", &k); return puts(*s); }");
    g_assert_false(output_can_be_redirected(call_in(p.module, "main", "printf")));
    g_assert_false(output_can_be_redirected(call_in(p.module, "main", "puts")));
    LLVMValueRef stream = LLVMGetFirstParam(LLVMGetNamedFunction(p.module, "to"));
    static const char *const printers[] = {"printf", "puts", "putc", "fflush"};
    for (size_t i = 0; i < G_N_ELEMENTS(printers); i++) {
        g_assert_true(output_can_be_redirected(call_in(p.module, "to", printers[i])));
        output_redirect(call_in(p.module, "to", printers[i]), stream);
    }
    g_assert_false(LLVMVerifyModule(p.module, LLVMPrintMessageAction, NULL));
    g_assert_true(LLVMGetOperand(call_in(p.module, "to", "fprintf"), 0) == stream);
    g_assert_cmpint(LLVMGetNumArgOperands(call_in(p.module, "to", "fprintf")), ==, 4);
    g_assert_true(LLVMGetOperand(call_in(p.module, "to", "fputs"), 1) == stream);
    g_assert_cmpint(LLVMConstIntGetZExtValue(LLVMGetOperand(call_in(p.module, "to", "fputc"), 0)), ==, '\n');
    g_assert_true(LLVMGetOperand(call_in(p.module, "to", "putc"), 1) == stream);
    arena_free(p.arena);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/effects/summaries", test_summaries);
    g_test_add_func("/effects/fields", test_fields);
    g_test_add_func("/effects/library", test_library);
    g_test_add_func("/effects/streams", test_streams);
    g_test_add_func("/effects/unknown-code", test_unknown_code);
    g_test_add_func("/effects/cast-numbers", test_cast_numbers);
    g_test_add_func("/effects/obstacles", test_obstacles);
    g_test_add_func("/effects/redirection", test_redirection);
    return g_test_run();
}
