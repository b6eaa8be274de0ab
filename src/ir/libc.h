/* libc.h: what the functions of glibc and LLVM's intrinsics do, for a program that runs on the host. */
#ifndef WEIR_IR_LIBC_H
#define WEIR_IR_LIBC_H

#include "ir/effects.h"

/* What a function does with an argument. */
typedef enum {
    ROLE_NONE = '-',
    ROLE_READ = 'r',
    ROLE_WRITTEN = 'w',
    ROLE_MODIFIED = 'm',
    ROLE_READ_COUNTED = 'R', /* at most the product of the counts */
    ROLE_WRITTEN_COUNTED = 'W',
    ROLE_COUNT = 'n',
    ROLE_FOUR_BYTES = '4', /* it always writes so many */
    ROLE_EIGHT_BYTES = '8',
    ROLE_END = 'e',       /* gets an address within the first argument */
    ROLE_NEW_BLOCK = 'a', /* gets the address of a new block */
    ROLE_GROWN = 'g',     /* has the address of a block, which is written and may be replaced */
    ROLE_FREED = 'x',
    ROLE_KEPT = 'k', /* becomes part of the library's own memory */
    ROLE_STREAM = 's',
    ROLE_PRINT_FORMAT = 'p',
    ROLE_SCAN_FORMAT = 'q',
    ROLE_LIST = 'v',       /* a va_list, for the format */
    ROLE_COMPARISON = 'c', /* is called with addresses within the other arguments */
} Role;

/* What it returns. A digit is an address within that argument. */
typedef enum {
    YIELD_NUMBER = '-',
    YIELD_ANY_ARGUMENT = '*',
    YIELD_BLOCK = 'h',
    YIELD_STREAM = 's',
    YIELD_LIBRARY_MEMORY = 'l',
    YIELD_ERRNO = 'E',
    YIELD_CTYPE = 'T',
} Yield;

typedef enum {
    LIBC_COPIES = 1 << 0,     /* from its second argument to its first, or from its first to its new block */
    LIBC_FILLS = 1 << 1,      /* it writes all the bytes counted */
    LIBC_APPENDS = 1 << 2,    /* to a stream, and does no more */
    LIBC_OWN_MEMORY = 1 << 3, /* it reads and writes the library's memory */
    LIBC_CTYPE = 1 << 4,      /* it uses the thread's tables of characters */
    LIBC_TAKES_LINE = 1 << 5,
    LIBC_TAKES_BYTE = 1 << 6,
    LIBC_TAKES_NOTHING = 1 << 7,
    LIBC_RAW = 1 << 8,     /* it moves bytes, and so perhaps addresses, to or from a file */
    LIBC_OPENS = 1 << 9,   /* a file, in the mode of its second argument */
    LIBC_FLOATS = 1 << 10, /* it has variants whose names end in f and l */
    LIBC_STACK = 1 << 11,  /* it is EFFECT_UNKNOWN only to the function that calls it */
} LibcFlag;

typedef struct {
    const char *names; /* with spaces between */
    char yield;        /* Yield */
    const char *roles; /* Role. Any further arguments are numbers, or belong to the format */
    unsigned traits, flags;
    int cycles;
} LibcModel;

/* NULL if `callee` is the program's own or unknown, or if the arguments of `call` do not suit it. */
const LibcModel *libc_model(LLVMValueRef callee, LLVMValueRef call);
/* The same for the callee of any instruction. */
const LibcModel *libc_model_of_call(LLVMValueRef instruction);
/* The first argument with that role, or NULL. */
LLVMValueRef libc_argument(const LibcModel *model, LLVMValueRef call, Role role);

/* What a call's format may ask for. All is false if it has none. */
typedef struct {
    bool reads, writes; /* through the arguments that follow it */
    bool has_addresses; /* it prints or scans one */
    bool uses_errno, allocates;
} FormatUse;

FormatUse libc_format_use(const LibcModel *model, LLVMValueRef call);
/* Whether a mode of fopen is known to allow only reading. */
bool libc_mode_only_reads(LLVMValueRef mode);

/* Gives the library's declarations attributes that let LLVM keep the program's variables in registers round calls. */
void libc_describe(LLVMModuleRef module);

/* Whether what runs under the name of a function or variable is surely this module's definition. One that the dynamic
 * linker may interpose must have been made weak. */
bool is_final_definition(LLVMValueRef symbol);

#endif
