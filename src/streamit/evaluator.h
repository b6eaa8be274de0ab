/* evaluator.h: what the files of the evaluator share.
 *
 * One evaluator does two jobs. At depth 0 it runs the program: static blocks, the bodies of composites and `init`. At
 * any other depth it is inside code that will run later, or perhaps never, and it writes kernel IR for whatever it
 * cannot know. `work` is always such code. So is a branch or a loop that depends on an open parameter, whose IR goes to
 * the program's setup kernel. A variable stays known until such code may assign it; it is then "unsettled" into a Var.
 *
 * The first error ends the evaluation with a longjmp, so all that it allocates belongs to the arena or to a scope. */
#ifndef WEIR_STREAMIT_EVALUATOR_H
#define WEIR_STREAMIT_EVALUATOR_H

#include "streamit/bounds.h"
#include "streamit/effects.h"
#include "streamit/source.h"
#include "streamit/value.h"

#include <setjmp.h>

typedef struct Binding Binding;
struct Binding {
    Place place;
    const Symbol *symbol;
    Binding *shadowed, *previous;
};

/* What to return to when a scope ends. */
typedef struct {
    Binding *newest;
    size_t scratch_used;
    guint large_count;
} Scope;

/* A point in the code written so far. */
typedef struct {
    Block *block;
    Stmt *last;
} Mark;

/* A local that tells whether a jump was taken. It is declared at `mark`, and only if some code tests it. */
typedef struct {
    const char *name;
    Mark mark;
    Var *var;
    bool tested;
} Flag;

typedef struct {
    Place result;
    int depth;
    Flag returned;
} Frame;

typedef struct {
    Flag stopped, skipped;
} LoopFlags;

typedef struct {
    const Shape *item;
    Column column;
    Var *position;
    Var *count; /* cells moved in this firing; NULL if the rate is dynamic. It is `position` unless the filter waits */
} Tape;

/* The kernel whose code is being written. */
typedef struct {
    Kernel *kernel;
    Phase *phase; /* NULL in a handler */
    Tape input, output;
    Var *firings; /* what iter() gives, once it has been used */
} Firing;

typedef struct Composite Composite;

/* Where the evaluator stands. Whoever changes this puts it back. */
typedef struct {
    Block *block;
    int depth, calls, streams;
    Frame *frame;
    LoopFlags *loop;
    Firing *firing;
    Composite *composite;
    const StreamDecl *stream;
    const Node *added; /* the statement that added `stream` */
    const Node *entry; /* the program's `add` or call that has led into the standard library; or NULL */
    const char *title; /* of `stream`, for messages: "filter 'Fir'" */
    const char *cause; /* the open parameter that decides whether this code runs */
} Standing;

/* The recursive functions that the code at hand has called. */
typedef struct {
    GHashTable *by_key;
    GPtrArray *slots; /* Var: see loan.c */
    Var *stack, *popped, *pushed;
} Outlines;

typedef struct {
    Arena *arena;
    const Loader *loader;
    const Unit *unit;
    Program *program;
    Standing at;
    const Loc *loc;      /* of the statement at hand */
    const Place *target; /* of the assignment at hand */

    Binding **bindings; /* by symbol */
    Scope scope;
    char *scratch;
    GArray *large; /* allocations that `scratch` had no room for */

    int64_t steps_left, memory, code, kernel_code;
    uintptr_t stack_floor;
    int stream_count, portal_count;

    const Shape *basic_shapes[TYPE_PORTAL + 1];
    GHashTable *array_shapes, *struct_shapes, *tables;
    GPtrArray *strings;
    GHashTable *string_numbers, *data_files;
    void *powers;        /* of ten, for spelling floats */
    GHashTable *portals; /* number to a list of Kernel */
    GPtrArray *sites;    /* the sends that wait for their receivers */
    GHashTable *causes;  /* Var to an open parameter that it depends on; NULL if none is open */
    Kernel *setup;
    Outlines outlines;

    jmp_buf *escape;
    bool trying; /* an error only gives up an attempt */
} Evaluator;

/* ---- evaluator.c: errors, limits and scopes ---- */

Evaluator *evaluator_new(const Loader *loader, const Unit *unit);
_Noreturn void eval_fail(Evaluator *ev, Loc loc, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Notes that `use`, an `add` or a call, is about to run what is declared at `declared`. The caller restores `at`. */
void note_entry(Evaluator *ev, const Node *use, Loc declared);
/* Users cannot see the standard library's text, so a place in it is shown as the place where they used it. */
Loc visible_loc(const Evaluator *ev, Loc loc);
/* `message`, after the name of what the program has used of the library, if the evaluator is inside that. */
const char *visible_message(const Evaluator *ev, const char *message);
_Noreturn void eval_exhausted(Evaluator *ev);
/* node_effects, paid for in steps. */
const Effects *effects_in(Evaluator *ev, Node *node);
/* Accounts for memory that lasts. */
void spend_memory(Evaluator *ev, int64_t bytes);
/* Zeroed memory, which lasts to the end of the scope. */
void *scope_alloc(Evaluator *ev, size_t bytes);
void scope_bind(Evaluator *ev, const Symbol *symbol, Place place);
/* Forgets the names of a scope, but keeps its memory. */
void scope_unbind(Evaluator *ev, Scope scope);
void scope_end(Evaluator *ev, Scope scope);

static inline void spend_steps(Evaluator *ev, int64_t steps) {
    ev->steps_left -= steps;
    if (G_UNLIKELY(ev->steps_left < 0 || (uintptr_t)__builtin_frame_address(0) < ev->stack_floor))
        eval_exhausted(ev);
}

/* ---- shape.c ---- */

void shapes_start(Evaluator *ev);
const Shape *shape_of(Evaluator *ev, const Type *type);
const Shape *shape_array(Evaluator *ev, const Shape *element, int length, Loc loc);
/* The checker has matched the types, so only the sizes of arrays can differ. */
void require_shape(Evaluator *ev, const Shape *found, const Shape *wanted, Loc loc);
/* Fails unless it can travel on a tape. */
const Shape *shape_of_item(Evaluator *ev, const Type *type);
ItemType shape_item_type(const Shape *shape);

/* ---- code.c: numbers, and the statements that compute them ---- */

Number number_of(const Expr *expr);
Number number_in(Evaluator *ev, Var *var);
const Expr *number_code(Evaluator *ev, Scalar type, Number number);
Number number_apply_code(Evaluator *ev, Op op, Scalar type, Number a, Number b);
Number number_convert(Evaluator *ev, Scalar to, Number a);
Number number_select(Evaluator *ev, Scalar type, Number condition, Number yes, Number no);
/* Copies it to a new local. */
Number number_let(Evaluator *ev, const char *name, Scalar type, Number number);
/* The same number, in a form that is cheap to use several times. */
Number number_share(Evaluator *ev, const char *name, Number number);
Number number_hold(Evaluator *ev, Mark mark, const char *name, Number number);

Mark mark_here(const Evaluator *ev);
void mark_insert(Mark mark, Block block);
Stmt *emit(Evaluator *ev, StmtKind kind, const Expr *value);
Var *emit_local(Evaluator *ev, const char *name, Scalar type, int length, const Expr *value);
void emit_assign(Evaluator *ev, Var *var, const Expr *index, const Expr *value);
void emit_increment(Evaluator *ev, Var *var, int64_t amount);
/* Fails at run time unless `holds`, or now if this code is running now. A "{}" in the message stands for `shown`. */
void emit_check(Evaluator *ev, Loc loc, Number holds, Number shown, const char *format, ...) G_GNUC_PRINTF(5, 6);
/* Goes on writing in `block`, one level deeper. */
void enter_block(Evaluator *ev, Block *block);

void flag_raise(Evaluator *ev, Flag *flag);
Number flag_test(Evaluator *ev, Flag *flag);
void flag_finish(Flag *flag);

/* `type` is that of the operands. A unary operation ignores `b`. */
static inline Number number_apply(Evaluator *ev, Op op, Scalar type, Number a, Number b) {
    return a.code || b.code ? number_apply_code(ev, op, type, a, b) : known(op_fold(op, type, a.constant, b.constant));
}

static inline Number int_apply(Evaluator *ev, Op op, Number a, Number b) {
    return number_apply(ev, op, SCALAR_INT, a, b);
}

/* What `number` was at `mark`, whatever the code since then has assigned. This keeps operands in order. */
static inline Number number_since(Evaluator *ev, Mark mark, const char *name, Number number) {
    return number.code && mark.block->last != mark.last ? number_hold(ev, mark, name, number) : number;
}

/* ---- open.c: what is known at compile time, and what waits for an open parameter ---- */

/* Records that `var` is computed from `source`, which may be NULL. */
void note_cause(Evaluator *ev, const Var *var, const Expr *source);
/* `what` begins the message: "a rate". */
double require_known(Evaluator *ev, Number number, Loc loc, const char *what);
int eval_known_int(Evaluator *ev, Node *node, const char *what);
_Noreturn void fail_unknown(Evaluator *ev, const Expr *code, Loc loc, const char *what);
/* The few constants that `number` can be: it chooses between them, or picks one from a table. */
GArray *number_candidates(Evaluator *ev, Number number, Loc loc, const char *what);
bool reads_only_known(Evaluator *ev, Node *node);
/* Whether `node`, which is about to run now, had better become setup code as a whole. */
bool should_defer(Evaluator *ev, Node *node);
/* Gets ready to write `node` as code that may run any number of times. The caller restores `at`. */
void begin_code(Evaluator *ev, Node *node, const Expr *condition);

/* ---- place.c ---- */

/* A new variable that holds zeros. */
Place place_new(Evaluator *ev, const Shape *shape, const char *name);
/* A variable of its own that holds `value`. */
Place place_holding(Evaluator *ev, const Value *value, const char *name);
Place place_packed(const Shape *shape, Column *column, Number offset);
Place place_element(Evaluator *ev, Place array, Number index);
Place place_field(Evaluator *ev, Place whole, int field);
bool place_is_known(const Place *place);
/* Lets code assign the variable. It must be declared where the code is now being written. */
void place_unsettle(Evaluator *ev, const Place *place);
/* Makes the variable the STATE of a kernel, starting from what it holds now. */
void place_make_state(Evaluator *ev, const Place *place);
Number place_load(Evaluator *ev, const Place *place);
void place_store(Evaluator *ev, const Place *place, Number number);
Value place_read(Evaluator *ev, Place place);
void place_write(Evaluator *ev, Place place, const Value *value);
/* A Var with the column's contents. If they are known, it is a table, or a copy if it will be `assigned`. */
Var *column_as_var(Evaluator *ev, Column *column, bool assigned);
/* They have the same type and length. */
void exchange_vars(Evaluator *ev, Var *a, Var *b);
void tables_start(Evaluator *ev);

/* ---- eval_expr.c, eval_choice.c, eval_complex.c ---- */

Value eval_value(Evaluator *ev, Node *node);
/* These three are for expressions of the type that suits them. */
Number eval_number(Evaluator *ev, Node *node);
Complex eval_complex(Evaluator *ev, Node *node);
Place eval_place(Evaluator *ev, Node *node);
/* An expression whose value is not wanted. */
void eval_effects(Evaluator *ev, Node *node);
void eval_assignment(Evaluator *ev, Node *node);
/* An operation that takes complex operands and gives a real or a boolean. */
Number eval_complex_measure(Evaluator *ev, Node *node);
Value eval_choice(Evaluator *ev, Node *node);
Number eval_logic(Evaluator *ev, Node *node);

/* ---- eval_stmt.c ---- */

void run_declaration(Evaluator *ev, const Node *node);
/* Runs the body of a function or a composite. Its `return` statements fill `result`, which may be NULL. */
void run_body(Evaluator *ev, Node *body, const Place *result);

/* ---- eval_call.c ---- */

Value eval_call(Evaluator *ev, Node *call);
/* Evaluates the arguments of a call or an `add`, and binds them. */
void bind_arguments(Evaluator *ev, Node *call, const GPtrArray *parameters);
/* Runs a function whose parameters are bound. */
void run_function(Evaluator *ev, const Function *function, const Place *result);

/* ---- loan.c ---- */

/* Binds the arrays and structs of a call again, to where a procedure can reach them once the loans are exchanged. */
GArray *arrange_loans(Evaluator *ev, const Function *function);
/* Comes before the call, and again after it. */
void exchange_loans(Evaluator *ev, const GArray *loans);

/* ---- builtin.c ---- */

Number string_number(Evaluator *ev, const char *text);
const char *eval_string(Evaluator *ev, Node *node);
void eval_print(Evaluator *ev, Node *node);
Place eval_read_array(Evaluator *ev, Node *node);
Place eval_read_list(Evaluator *ev, Node *node);
void eval_require(Evaluator *ev, Node *node);
/* Gives the scope at hand a sequence of random numbers of its own. */
void bind_random_state(Evaluator *ev);
Number eval_random(Evaluator *ev);

/* ---- tape.c ---- */

void eval_push(Evaluator *ev, Node *node);
Place eval_peek(Evaluator *ev, Node *node);
Value eval_pop(Evaluator *ev, const Node *node, bool wanted);
/* These two stand around the body of the phase at hand. */
void tapes_begin(Evaluator *ev, const Function *work);
void tapes_end(Evaluator *ev, const Function *work);

/* ---- message.c ---- */

/* Puts a new portal in each portal of a variable. */
void open_portals(Evaluator *ev, const Place *place);
void register_receiver(Evaluator *ev, Node *portal, Kernel *kernel);
void eval_send(Evaluator *ev, Node *node);
Procedure *write_handler(Evaluator *ev, const Function *handler);
/* Gives each send its receivers, once the graph is complete. */
void connect_portals(Evaluator *ev);

/* ---- filter.c, composite.c ---- */

/* A stream, with the shapes of its ends. */
typedef struct {
    Stream *stream;
    const Shape *input, *output;
} Built;

/* The filter's parameters are bound. Only one that `receives` messages needs its handlers. */
Kernel *build_kernel(Evaluator *ev, const StreamDecl *filter, const Built *ends, bool receives);
Number eval_iter(Evaluator *ev);
/* `child` is an `add`, a `body` or a `loop`, or stands for the top level. Its parameters are bound. */
Built build_stream(Evaluator *ev, const Node *child);
void run_graph_statement(Evaluator *ev, Node *node);

#endif
