/* live.c: finds the part of the setup that must run again when a live parameter changes.
 *
 * It looks at the setup's outermost statements. One runs again if it touches a variable that does. A variable does if
 * such a statement writes it, or reads it when it does not yet hold its final value; it then starts afresh. */
#include "plan/steps.h"

#include "kernel/walk.h"

/* At the start all bits are set, so the last one stands for what runs only then. */
enum { LIVE_BITS = 30, ONLY_AT_START = 1 << LIVE_BITS };

typedef struct {
    Var *var;
    int bits;
    int first_use, last_write; /* statements, from 1; 0 for none */
} Usage;

typedef struct {
    Stmt *stmt;
    GPtrArray *reads, *writes; /* Usage */
    int bits;
} Step;

typedef struct {
    Arena *arena;
    const Kernel *setup;
    GHashTable *usages; /* Var to Usage */
    GPtrArray *steps;   /* Step */
    Step *step;         /* the one being read */
    int *last_call;     /* by function: the latest step that has reached it */
} Slicer;

int live_bit(guint parameter) {
    return 1 << parameter % LIVE_BITS;
}

static Usage *usage_of(Slicer *s, Var *var) {
    Usage *usage = g_hash_table_lookup(s->usages, var);
    if (!usage) {
        usage = CLONE(s->arena, Usage, &((Usage){.var = var, .first_use = (int)s->steps->len}));
        g_hash_table_insert(s->usages, var, usage);
    }
    return usage;
}

static void note_read(void *context, const Expr *expr) {
    Slicer *s = context;
    if (expr->var && expr->var->storage != STORAGE_TABLE)
        g_ptr_array_add(s->step->reads, usage_of(s, expr->var));
}

static void note_stmt(void *context, Stmt *stmt) {
    Slicer *s = context;
    const int number = (int)s->steps->len;
    walk_own_exprs(stmt, note_read, s);
    Usage *written = stmt->var ? usage_of(s, stmt->var) : NULL;
    if (written && written->last_write < number) {
        written->last_write = number;
        g_ptr_array_add(s->step->writes, written);
    }
    if (stmt->kind == STMT_CALL && s->last_call[stmt->site] < number) {
        s->last_call[stmt->site] = number;
        walk_stmts(&((Procedure *)s->setup->functions->pdata[stmt->site])->body, note_stmt, s);
    }
}

/* Returns whether anything gained a bit. */
static bool spread_bits(Step *step, int number) {
    bool grew = false;
    EACH_IN(Usage, usage, step->reads)
        step->bits |= usage->bits;
    EACH_IN(Usage, usage, step->writes)
        step->bits |= usage->bits;
    EACH_IN(Usage, usage, step->writes) {
        grew |= usage->bits != step->bits;
        usage->bits = step->bits;
    }
    EACH_IN(Usage, usage, step->reads) {
        if (usage->var->storage == STORAGE_OPEN && usage->last_write < number)
            continue;
        grew |= usage->bits != step->bits;
        usage->bits = step->bits;
    }
    return grew;
}

static Slicer slice(Arena *arena, const Program *program, const Kernel *setup) {
    Slicer s = {arena, setup, arena_table(arena, NULL, NULL), arena_list(arena), NULL, NULL};
    s.last_call = NEW_ARRAY(arena, int, setup->functions->len);
    for (guint i = 0; i < program->parameters->len; i++) {
        const Parameter *parameter = program->parameters->pdata[i];
        usage_of(&s, parameter->var)->bits = parameter->live ? live_bit(i) : 0;
    }
    EACH_STMT(stmt, &setup->work.body) {
        s.step = CLONE(arena, Step, &((Step){stmt, arena_list(arena), arena_list(arena), 0}));
        g_ptr_array_add(s.steps, s.step);
        note_stmt(&s, stmt);
        walk_stmts(&stmt->body, note_stmt, &s);
        walk_stmts(&stmt->otherwise, note_stmt, &s);
    }
    for (bool grew = true; grew;) {
        grew = false;
        for (guint i = 0; i < s.steps->len; i++)
            grew |= spread_bits(s.steps->pdata[i], (int)i + 1);
    }
    return s;
}

bool mark_live_variables(Arena *arena, const Program *program) {
    GString *names = arena_string(arena);
    EACH_IN(Parameter, parameter, program->parameters) {
        if (parameter->live)
            g_string_append_printf(names, "%s'%s'", names->len ? ", " : "", parameter->name);
    }
    if (names->len == 0)
        return false;
    stream_note(arena, program->top, "planned as a library, in which these are live: %s", names->str);
    Arena *scratch = arena_new();
    const Slicer s = slice(scratch, program, program->setup);
    EACH_IN(Step, step, s.steps) {
        EACH_IN(Usage, usage, step->writes)
            usage->var->live = usage->bits && usage->var->storage == STORAGE_OPEN;
    }
    arena_free(scratch);
    return true;
}

/* Puts a variable back to what it held before the setup first ran. */
static void restart(Arena *arena, Block *block, Loc loc, Var *var) {
    if (var->length == 0) {
        block_assign(arena, block, loc, var, NULL, expr_constant(arena, var->type, var_initial(var, 0)));
        return;
    }
    Var *cell = var_new(arena, "cell", SCALAR_INT, STORAGE_LOCAL, 0);
    Var *first = var_new(arena, var->name, var->type, STORAGE_TABLE, var->length);
    first->values = var->values;
    const Expr *index = expr_load(arena, cell, NULL);
    Block copy = {0};
    block_assign(arena, &copy, loc, var, index,
                 var->values ? expr_load(arena, first, index) : expr_constant(arena, var->type, 0));
    block_repeat(arena, block, loc, cell, var->length, copy);
}

static void restart_first_used(Arena *arena, Block *block, const Step *step, int number) {
    const Stmt *stmt = step->stmt;
    const GPtrArray *lists[] = {step->reads, step->writes};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        EACH_IN(Usage, usage, lists[i]) {
            Var *var = usage->var;
            const bool replaced = stmt->var == var && !stmt->index && stmt->value && !expr_reads(stmt->value, var);
            if (usage->first_use == number && usage->bits && var->storage == STORAGE_OPEN && !replaced)
                restart(arena, block, stmt->loc, var);
            usage->first_use = 0;
        }
    }
}

/* A local is declared outside the guards, since statements under several of them may use it. */
static void add_step(Arena *arena, Block *declarations, Block *guarded, Stmt *stmt) {
    if (stmt->kind != STMT_DECLARE) {
        block_append(guarded, stmt);
        return;
    }
    block_declare(arena, declarations, stmt->loc, stmt->var, NULL)->unset = stmt->var->length > 0;
    if (stmt->value)
        block_assign(arena, guarded, stmt->loc, stmt->var, NULL, stmt->value);
    else if (stmt->var->length && !stmt->unset)
        restart(arena, guarded, stmt->loc, stmt->var);
}

Var *guard_setup(Arena *arena, const Program *program, Kernel *setup) {
    Arena *scratch = arena_new();
    const Slicer s = slice(scratch, program, setup);
    Var *changed = var_new(arena, "changed", SCALAR_INT, STORAGE_OPEN, 0);
    Block declarations = {0}, guards = {0};
    for (guint i = 0; i < s.steps->len; i++) {
        const Step *step = s.steps->pdata[i];
        if (i == 0 || step->bits != ((Step *)s.steps->pdata[i - 1])->bits) {
            const Expr *bits = expr_int(arena, step->bits ? step->bits : ONLY_AT_START);
            const Expr *found = expr_binary(arena, OP_BIT_AND, expr_load(arena, changed, NULL), bits);
            block_if(arena, &guards, step->stmt->loc, expr_binary(arena, OP_NE, found, expr_int(arena, 0)));
        }
        restart_first_used(arena, &guards.last->body, step, (int)i + 1);
        add_step(arena, &declarations, &guards.last->body, step->stmt);
    }
    block_splice(&declarations, guards);
    setup->work.body = declarations;
    arena_free(scratch);
    return changed;
}
