/* lowering.h: what the parts of lowering share about the whole program. */
#ifndef WEIR_LOWER_LOWERING_H
#define WEIR_LOWER_LOWERING_H

#include "lower/lower.h"
#include "lower/ssa.h"

#include <llvm-c/Target.h>

enum { STACK_ALIGNMENT = 8 };
/* Offsets in a jmp_buf: of where setjmp returns to, the stack pointer, its caller's variables, and the end. */
enum { JUMP_BUFFER_ADDRESS = 0, JUMP_BUFFER_STACK = 4, JUMP_BUFFER_SAVES = 8, JUMP_BUFFER_BYTES = 128 };

/* Bits of Access.objects that no object of the program has. */
#define SAVED_VARIABLES_BIT (1ULL << 62)
#define STACK_POINTER_BIT (1ULL << 63)

typedef struct FunctionPlan {
    LLVMValueRef function;
    Subroutine *subroutine; /* NULL until something refers to it */
    GPtrArray *callees;     /* FunctionPlan */
    int cycle;              /* the same for functions that can reach each other; 0 if it cannot reach itself */
    bool is_open;
    uint64_t frame_bytes, frame_alignment;
    uint64_t outgoing_offset; /* in the frame, of room for what a call passes in memory */
    uint64_t frame_address;   /* if it is in no cycle */
} FunctionPlan;

/* Something that takes static memory. */
typedef struct {
    const char *name;
    int memory;
    uint64_t address, bytes;
} Datum;

struct Lowering {
    Arena *scratch; /* lives as long as lowering does */
    Diags *diags;
    CProgram *program;
    LLVMModuleRef helpers; /* NULL until one is needed */
    LLVMTargetDataRef layout;
    LLVMBuilderRef folder; /* builds nothing, and is given only constants */
    Aliases *aliases;
    Sequential *code;
    Features features;
    GHashTable *plans;     /* by function */
    GPtrArray *wanted;     /* FunctionPlan, by the index of its subroutine */
    GHashTable *addresses; /* by global: Datum */
    GPtrArray *data;       /* Datum */
    GPtrArray *unwritten;  /* LLVMValueRef: globals that have an address, and await their contents */
    uint64_t data_end[MAX_MEMORIES];
    uint32_t shifting_words; /* the address of three, or 0 until expand.c needs them */
    GHashTable *lines;       /* by debug location or function: SourceLine */
    GHashTable *label_codes; /* by block whose address is taken: the small number that stands for it */
};

/* ---- plans.c ---- */

/* Finds the cycles of calls, and overlays the frames that are in none from address 0. Gives the plans. */
GPtrArray *plan_functions(Lowering *lowering);
FunctionPlan *plan_of(Lowering *lowering, LLVMValueRef function);
/* It will be lowered in its turn. */
Subroutine *subroutine_of(Lowering *lowering, LLVMValueRef function);
bool is_setjmp(LLVMValueRef function);
bool is_longjmp(LLVMValueRef function);
bool is_static_alloca(LLVMValueRef instruction);
/* Gives an alloca the next room after `*end`. */
uint64_t place_alloca(const Lowering *lowering, LLVMValueRef alloca, uint64_t *end);
/* The type of the copy that an argument stands for, or NULL. */
LLVMTypeRef byval_type(LLVMValueRef call, int argument);
/* The type of the function that a call reaches, as far as is known. */
LLVMTypeRef called_type(LLVMValueRef call);

/* ---- data.c ---- */

void lay_out_data(Lowering *lowering, const GPtrArray *plans);
uint32_t reserve_data(Lowering *lowering, const char *name, uint64_t bytes, bool is_constant);
uint32_t global_address(Lowering *lowering, LLVMValueRef global);
/* Gives the globals their contents, which may refer to more functions. */
void write_globals(Lowering *lowering);
void finish_data(Lowering *lowering);
/* Reports it if not. */
bool data_fits(Lowering *lowering);
/* The static bytes at this address, which stay valid until more data is reserved. */
uint8_t *data_bytes(Lowering *lowering, int memory, uint32_t address);

/* ---- lines.c ---- */

/* Of an instruction or a function. NULL if an instruction of the user's has none. */
const SourceLine *source_line(Lowering *lowering, LLVMValueRef value);

/* ---- translate.c ---- */

Ssa *translate_function(Arena *arena, Lowering *lowering, const FunctionPlan *plan);

/* ---- emit.c, saves.c, layout.c, homes.c, immediates.c ---- */

/* A block that ends in a call that may come back into its subroutine, or return twice. */
typedef struct {
    CodeBlock *block;
    bool is_setjmp;
} Reentry;

/* Fills in the subroutine, and gives its Reentry calls. */
GArray *emit_subroutine(Ssa *ssa, Subroutine *subroutine);
void save_across_calls(Arena *arena, Lowering *lowering, const FunctionPlan *plan, const GArray *reentries);
void order_code_blocks(Arena *arena, Subroutine *subroutine);
void keep_globals_in_variables(const Lowering *lowering);
void build_wide_constants(Sequential *code, Subroutine *subroutine);

int general_registers(const Machine *machine);

static inline uint64_t aligned_up(uint64_t offset, uint64_t alignment) {
    return (offset + alignment - 1) / alignment * alignment;
}

#endif
