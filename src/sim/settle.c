/* settle.c: gives a run's temporaries their cells. Most are computed straight into the register or port that they end
 * up in, so that few copies are left. */
#include "sim/program.h"

#define EACH_MICRO(micro, list)                                                                                        \
    for (Micro *micro = (Micro *)(list)->data, *micro##_end = (list)->len ? micro + (list)->len : micro;               \
         micro != micro##_end; micro++)

typedef struct {
    bool is_used;
    guint written_by; /* in the body */
    Cell cell;        /* or 0 */
} Temporary;

static CellCopy *copy_at(const Draft *draft, guint index) {
    return &g_array_index(draft->copies, CellCopy, index);
}

static bool is_copied_from(const Draft *draft, Cell cell) {
    for (guint i = 0; i < draft->copies->len; i++)
        if (copy_at(draft, i)->from == cell)
            return true;
    return false;
}

static bool is_copied_to(const Draft *draft, Cell cell) {
    for (guint i = 0; i < draft->copies->len; i++)
        if (copy_at(draft, i)->to == cell)
            return true;
    return false;
}

static void append_copy(Draft *draft, Cell to, Cell from) {
    Micro copy = {.kind = MICRO_COPY, .reads = {from}, .writes = {to}};
    g_array_append_val(draft->body, copy);
}

/* The exits come after the copies, but mean the values from before them. */
static void protect_exits(Draft *draft) {
    EACH_MICRO(exit, draft->exits) {
        for (int i = 0; i < MICRO_READS; i++) {
            if (exit->reads[i] != ALWAYS && is_copied_to(draft, exit->reads[i])) {
                append_copy(draft, TEMPORARY | draft->temporaries, exit->reads[i]);
                exit->reads[i] = TEMPORARY | draft->temporaries++;
            }
        }
    }
}

static void use(Temporary *temporaries, const Cell *cells, int count) {
    for (int i = 0; i < count; i++)
        if (cells[i] & TEMPORARY)
            temporaries[cells[i] & ~TEMPORARY].is_used = true;
}

static bool is_needed(const Micro *micro, const Temporary *temporaries) {
    return micro->kind > MICRO_PURE || temporaries[micro->writes[0] & ~TEMPORARY].is_used;
}

static void drop_unused(Draft *draft, Temporary *temporaries) {
    Micro *body = (Micro *)draft->body->data;
    EACH_MICRO(exit, draft->exits)
    use(temporaries, exit->reads, MICRO_READS);
    for (guint i = 0; i < draft->copies->len; i++)
        use(temporaries, &copy_at(draft, i)->from, 1);
    for (guint i = draft->body->len; i-- > 0;)
        if (is_needed(&body[i], temporaries))
            use(temporaries, body[i].reads, MICRO_READS);
    guint kept = 0;
    EACH_MICRO(micro, draft->body) {
        if (!is_needed(micro, temporaries))
            continue;
        for (int i = 0; i < MAX_OPERATION_OUTPUTS && micro->writes[i]; i++)
            temporaries[micro->writes[i] & ~TEMPORARY].written_by = kept;
        body[kept++] = *micro;
    }
    g_array_set_size(draft->body, kept);
}

static bool is_read_after(const Draft *draft, guint position, Cell cell) {
    for (guint i = position + 1; i < draft->body->len; i++)
        for (int j = 0; j < MICRO_READS; j++)
            if (g_array_index(draft->body, Micro, i).reads[j] == cell)
                return true;
    return is_copied_from(draft, cell);
}

static void coalesce(Draft *draft, Temporary *temporaries) {
    for (guint i = draft->copies->len; i-- > 0;) {
        CellCopy copy = *copy_at(draft, i);
        Temporary *from = copy.from & TEMPORARY ? &temporaries[copy.from & ~TEMPORARY] : NULL;
        if (from && !from->cell && !is_read_after(draft, from->written_by, copy.to)) {
            from->cell = copy.to;
            g_array_remove_index_fast(draft->copies, i);
        }
    }
}

/* Each is made once nothing needs the value that it replaces. A cycle of them is broken through `spare`. */
static void order_copies(Draft *draft, Cell spare) {
    while (draft->copies->len) {
        guint before = draft->copies->len;
        for (guint i = before; i-- > 0;) {
            if (!is_copied_from(draft, copy_at(draft, i)->to)) {
                append_copy(draft, copy_at(draft, i)->to, copy_at(draft, i)->from);
                g_array_remove_index_fast(draft->copies, i);
            }
        }
        if (draft->copies->len == before) {
            append_copy(draft, spare, copy_at(draft, 0)->from);
            copy_at(draft, 0)->from = spare;
        }
    }
}

static void place(CoreProgram *program, const Temporary *temporaries, Cell *cells, int count) {
    for (int i = 0; i < count; i++) {
        uint32_t index = cells[i] & ~TEMPORARY;
        if (cells[i] & TEMPORARY)
            cells[i] =
                temporaries[index].cell ? temporaries[index].cell : program_pooled(program, program->scratch, index);
    }
}

void draft_settle(CoreProgram *program, Draft *draft) {
    protect_exits(draft);
    g_autoptr(GArray) list = g_array_new(false, true, sizeof(Temporary));
    Temporary *temporaries = (Temporary *)g_array_set_size(list, draft->temporaries + 1)->data;
    drop_unused(draft, temporaries);
    coalesce(draft, temporaries);
    order_copies(draft, TEMPORARY | draft->temporaries);
    g_array_append_vals(draft->body, draft->exits->data, draft->exits->len);
    EACH_MICRO(micro, draft->body) {
        place(program, temporaries, micro->reads, MICRO_READS);
        place(program, temporaries, micro->writes, MAX_OPERATION_OUTPUTS);
    }
}
