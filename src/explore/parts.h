/* parts.h: adding to a copy of a machine. New parts go at the ends of its lists, so that indices hold. */
#ifndef WEIR_EXPLORE_PARTS_H
#define WEIR_EXPLORE_PARTS_H

#include "machine/edit.h"

#include <jansson.h>

/* It frees the description. NULL if that is refused. */
const Machine *machine_from_json(Arena *arena, json_t *description);

/* `wanted`, or if some part has that, the same with a number. */
const char *unused_name(Arena *arena, const Machine *machine, const char *wanted);

/* Each of these returns the new index. Names are made from `stem`. None checks a limit: machine_reread does. */

int add_socket(Arena *arena, Machine *machine, bool is_input, BusSet buses);
/* With a trigger port on `buses`, and no operation. */
int add_unit(Arena *arena, Machine *machine, const char *stem, BusSet buses);
/* A unit like one of `from`, which may be another machine. Its ports are on `buses`, or if that is 0 as they were. */
int add_unit_like(Arena *arena, Machine *machine, const Machine *from, int unit, BusSet buses);
/* With the same connections. */
int add_bus_like(Arena *arena, Machine *machine, int bus);
int add_file_like(Arena *arena, Machine *machine, int file);

/* Binds the operation of `use` to the unit's ports, adding any that it lacks, unless the unit has it already. */
void add_operation(Arena *arena, Machine *machine, int unit, UnitOperation use);
/* A new register of a file of guards guards the buses that its first does. */
void resize_file(Arena *arena, Machine *machine, int file, int size);

/* If it `folds`, the hub gets its registers. */
void strike_file(Machine *machine, int file, bool folds);

/* The first of the largest general files of words, through which any value can go. */
int hub_file(const Machine *machine);
BusSet file_buses(const Machine *machine, int index, bool for_writing);

static inline bool holds_words(const RegisterFile *file) {
    return file->kind == FILE_GENERAL && file->bits == 32;
}

#endif
