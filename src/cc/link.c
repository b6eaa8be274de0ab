/* link.c: the two links.
 *
 * The first is the user's own, and settles which objects make the program. The second is given exactly those, in the
 * same order and outside their archives, but with one new object for all that were merged. Its output replaces the
 * first's only if it took in nothing else and exports the same. */
#include "cc/link.h"

#include "base/embedded.h"
#include "base/files.h"
#include "cc/whole.h"
#include "cc/words.h"
#include "loops/parallelise.h"

#include <stdio.h>
#include <string.h>

enum { LONGEST_COMMAND = 100000 };

#define WHOLE_ARCHIVE "--whole-archive -whole-archive"

/* With these a link makes no program, or lays it out by the names of its files, or has the trace for its own output. */
static const char serial_options[] = "-r -i -Ur --relocatable -T* --script* -plugin --oformat* -t --trace";

typedef struct {
    Whole whole;
    const Workspace *workspace;
    const char *output;
    LoopAccount *account;
} Link;

int job_run(Arena *arena, const Workspace *workspace, const GPtrArray *job, const char *output, const char *errors) {
    const char *text = words_quote(arena, (const char *const *)job->pdata + 1, job->len - 1);
    const char *path = workspace_path(workspace, "arguments");
    if (strlen(text) < LONGEST_COMMAND || !file_write(diags_new(arena), path, text, strlen(text), FILE_MODE_PRIVATE))
        return workspace_call(workspace, job, output, errors);
    GPtrArray *brief = arena_list(arena);
    g_ptr_array_add(brief, job->pdata[0]);
    g_ptr_array_add(brief, arena_printf(arena, "@%s", path));
    return workspace_call(workspace, brief, output, errors);
}

static char *text_of(Arena *arena, const char *path) {
    GBytes *bytes = file_read(arena, diags_new(arena), path);
    return arena_printf(arena, "%s", bytes && g_bytes_get_size(bytes) ? (char *)g_bytes_get_data(bytes, NULL) : "");
}

/* GNU ld names archives' members only if it is asked twice. */
static int link_traced(const Link *link, const GPtrArray *job, const char *errors, const Inputs **inputs) {
    Arena *arena = link->whole.arena;
    GPtrArray *traced = arena_list(arena);
    g_ptr_array_extend(traced, (GPtrArray *)job, NULL, NULL);
    g_ptr_array_add(traced, "-t");
    g_ptr_array_add(traced, "-t");
    const char *trace = workspace_path(link->workspace, "trace");
    const int status = job_run(arena, link->workspace, traced, trace, errors);
    *inputs = inputs_read(arena, text_of(arena, trace), words_find(link->whole.command, WHOLE_ARCHIVE) >= 0);
    return status;
}

/* ---- The merged object's place ---- */

/* Adds to `set` the names for which an object's place in the link matters; or only asks if it has any of them. */
static bool meets(GHashTable *set, const Object *object, bool adds) {
    bool met = false;
    for (int i = 0; i < 2; i++) {
        const GPtrArray *names = i ? object->lists : object->defines;
        EACH_IN(char, name, names)
            met |= adds ? !g_hash_table_add(set, name) : g_hash_table_contains(set, name);
    }
    return met;
}

/* The index of the input before which it goes, such that constructors keep their order and the same weak definitions
 * win; or -1. */
static int merged_place(Whole *whole) {
    const GPtrArray *objects = whole->inputs->objects;
    GHashTable *later = arena_table(whole->arena, g_str_hash, g_str_equal);
    int place = 0;
    for (int i = (int)objects->len - 1; i >= 0; i--) {
        const Input *input = objects->pdata[i];
        if (input->is_merged)
            place = i;
        if (meets(later, input->object, input->is_merged) && !input->is_merged)
            break;
    }
    GHashTable *earlier = arena_table(whole->arena, g_str_hash, g_str_equal);
    for (int i = 0; i < place; i++) {
        const Input *input = objects->pdata[i];
        if (meets(earlier, input->object, input->is_merged) && !input->is_merged) {
            stay_serial(whole, "%s must be linked between two of weir's objects, for its constructors or weak symbols",
                        input->name);
            return -1;
        }
    }
    return place;
}

/* ---- The second link ---- */

static bool add_file(Link *link, GPtrArray *command, const char *name, Bytes bytes) {
    const char *path = workspace_path(link->workspace, name);
    g_ptr_array_add(command, (char *)path);
    return file_write(diags_new(link->whole.arena), path, bytes.data, bytes.size, FILE_MODE_PRIVATE) ||
           stay_serial(&link->whole, "'%s' cannot be written", path);
}

static bool add_object(Link *link, GPtrArray *command, guint index, guint place) {
    Whole *whole = &link->whole;
    const Input *input = whole->inputs->objects->pdata[index];
    if (index == place) {
        g_ptr_array_add(command, (char *)workspace_path(link->workspace, "merged.o"));
        return add_file(link, command, "weir_loops.o", object_hidden(whole->arena, whole->runtime));
    }
    if (input->is_merged || input->is_system)
        return true;
    if (input->is_member)
        return add_file(link, command, arena_printf(whole->arena, "member%u.o", index), input->object->bytes);
    g_ptr_array_add(command, (char *)input->name);
    return true;
}

/* Whether an input is a word of the command, after word `start`. */
static bool is_named(const GPtrArray *words, guint start, const Input *input) {
    for (guint i = start + 1; i < words->len && !input->is_member; i++)
        if (g_str_equal(words->pdata[i], input->name))
            return true;
    return false;
}

/* Members follow the last object that was named before their archive. Returns NULL, having set `why_serial`. */
static GPtrArray *second_command(Link *link, guint place) {
    const GPtrArray *words = link->whole.command, *objects = link->whole.inputs->objects;
    GPtrArray *command = arena_list(link->whole.arena);
    for (guint i = 0, next = 0; i < words->len; i++) {
        const char *word = words->pdata[i];
        const bool is_due = next < objects->len && g_str_equal(word, ((Input *)objects->pdata[next])->name);
        if (word_is(word, "-o --dependency-file"))
            i++;
        else if (!is_due && !word_is(word, WHOLE_ARCHIVE " --dependency-file=*"))
            g_ptr_array_add(command, (char *)word);
        for (const guint first = next; (is_due || i == 0) && next < objects->len; next++) {
            if (!(is_due && next == first) && is_named(words, i, objects->pdata[next]))
                break;
            if (!add_object(link, command, next, place))
                return NULL;
        }
    }
    g_ptr_array_add(command, "-o");
    g_ptr_array_add(command, (char *)workspace_path(link->workspace, "parallel"));
    return command;
}

static guint count_foreign(const Inputs *inputs) {
    guint count = 0;
    EACH_IN(Input, input, inputs->objects)
        count += !input->is_merged && !input->is_system;
    return count;
}

static bool exports_the_same(Whole *whole, const Object *output) {
    GHashTable *before = arena_table(whole->arena, g_str_hash, g_str_equal);
    GHashTable *after = arena_table(whole->arena, g_str_hash, g_str_equal);
    meets(before, whole->output, true);
    meets(after, output, true);
    EACH_IN(Input, input, whole->inputs->objects)
        EACH_IN(char, name, input->object->defines)
            if (!input->is_system && g_hash_table_contains(before, name) != g_hash_table_contains(after, name))
                return stay_serial(whole, "linking it again changes whether '%s' is exported", name);
    return true;
}

static bool link_again(Link *link, guint place) {
    Whole *whole = &link->whole;
    Arena *arena = whole->arena;
    const GPtrArray *command = second_command(link, place);
    const char *errors = workspace_path(link->workspace, "errors");
    const Inputs *inputs;
    if (!command)
        return false;
    const Object *output = link_traced(link, command, errors, &inputs) == 0
                               ? object_read(arena, file_map(arena, words_value(command, "-o")))
                               : NULL;
    if (!output) {
        whole->is_fault = true;
        return stay_serial(whole, "linking it again failed:\n%s", g_strchomp(text_of(arena, errors)));
    }
    if (count_foreign(inputs) != count_foreign(whole->inputs) + 2)
        return stay_serial(whole, "linking it again takes other members from its archives");
    return exports_the_same(whole, output) &&
           (file_write(diags_new(arena), link->output, output->bytes.data, output->bytes.size, FILE_MODE_PROGRAM) ||
            stay_serial(whole, "'%s' cannot be replaced", link->output));
}

/* ---- Between the two ---- */

static bool has_parallel_loop(const GPtrArray *loops) {
    EACH_IN(LoopOutline, loop, loops)
        if (loop->form != FORM_SERIAL)
            return true;
    return false;
}

static void warn_serial(const Link *link, const char *why) {
    fprintf(stderr, "weir: warning: '%s' stays serial, since %s\n", link->output, why);
}

static void parallelise(void *context) {
    Link *link = context;
    Whole *whole = &link->whole;
    const int place = whole_merge(whole) ? merged_place(whole) : -1;
    if (place < 0)
        return;
    GPtrArray *loops = loops_parallelise(whole->arena, whole->module, (LoopOptions){.explains = link->account != NULL});
    if (link->account)
        link->account->loops = loops;
    if (!has_parallel_loop(loops))
        return;
    whole_unmask(whole);
    if (whole_generate(whole, workspace_path(link->workspace, "merged.o")) && !link_again(link, (guint)place) &&
        words_find(whole->command, "-Map* --Map*") >= 0)
        job_run(whole->arena, link->workspace, whole->command, NULL, "/dev/null"); /* for the serial program's map */
    if (whole->is_fault)
        warn_serial(link, whole->why_serial);
}

static bool is_worth_reading(Link *link) {
    Whole *whole = &link->whole;
    const EmbeddedFile *runtime = embedded_file("weir_loops.o");
    whole->runtime = object_read(whole->arena, (Bytes){runtime->data, runtime->size});
    whole->output = object_read(whole->arena, file_map(whole->arena, link->output));
    if (!whole->output || whole->output->machine != whole->runtime->machine)
        return stay_serial(whole, "it is not a program for this kind of machine");
    if (whole->inputs->unknown)
        return stay_serial(whole, "weir cannot read the symbols of %s", whole->inputs->unknown);
    if (words_find(whole->command, "-lc") < 0)
        return stay_serial(whole, "it is linked without the C library");
    EACH_IN(Input, input, whole->inputs->objects)
        if (input->object->bitcode.data)
            return true;
    return stay_serial(whole, "none of its objects is as 'weir cc' compiled it with optimisation");
}

static int link_both(Link *link, const GPtrArray *job) {
    Whole *whole = &link->whole;
    const int option = words_find(whole->command, serial_options);
    if (option >= 0) {
        stay_serial(whole, "the linker is given %s", (char *)whole->command->pdata[option]);
        return job_run(whole->arena, link->workspace, job, NULL, NULL);
    }
    const int status = link_traced(link, job, NULL, &whole->inputs);
    if (whole->inputs->has_other_text) {
        stay_serial(whole, "the linker is asked to print something");
        return job_run(whole->arena, link->workspace, job, NULL, "/dev/null");
    }
    if (status != 0 || !is_worth_reading(link))
        return status;
    /* In a process of its own, even a crash leaves the serial program. */
    if (link->account)
        parallelise(link);
    else if (!workspace_fork(link->workspace, parallelise, link) && !interrupt_is_pending())
        warn_serial(link, "weir failed while it analysed the loops");
    return status;
}

int link_program(Arena *arena, const Workspace *workspace, const GPtrArray *job, LoopAccount *account) {
    const GPtrArray *words = words_expand(arena, job);
    /* LLVM keeps a pointer to it until the arena goes. */
    Link *link = NEW(arena, Link);
    *link = (Link){{arena, words, .is_shared = words_find(words, "-shared --shared -Bshareable") >= 0},
                   workspace,
                   words_value(words, "-o"),
                   account};
    const int status = link_both(link, job);
    if (account)
        account->why_serial = link->whole.why_serial;
    return status;
}
