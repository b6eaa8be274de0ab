/* names.c: identifiers that no tool takes for anything else. */
#include "rtl/names.h"

#include <string.h>

/* Verilator hashes longer names, and a module's must fit in that of a file. */
enum { LONGEST_NAME = 80 };

struct VerilogNames {
    Arena *arena;
    GHashTable *taken; /* from a name in lower case to the last number that was put after it */
};

static const char reserved[] =
    /* Verilog */
    " always and assign automatic begin buf bufif0 bufif1 case casex casez cell cmos config deassign default defparam"
    " design disable edge else end endcase endconfig endfunction endgenerate endmodule endprimitive endspecify endtable"
    " endtask event for force forever fork function generate genvar highz0 highz1 if ifnone incdir include initial"
    " inout input instance integer join large liblist library localparam macromodule medium module nand negedge nmos"
    " nor noshowcancelled not notif0 notif1 or output parameter pmos posedge primitive pull0 pull1 pulldown pullup"
    " pulsestyle_ondetect pulsestyle_onevent rcmos real realtime reg release repeat rnmos rpmos rtran rtranif0 rtranif1"
    " scalared showcancelled signed small specify specparam strong0 strong1 supply0 supply1 table task time tran"
    " tranif0 tranif1 tri tri0 tri1 triand trior trireg unsigned use uwire vectored wait wand weak0 weak1 while wire"
    " wor xnor xor"
    /* SystemVerilog, its built-in classes, and what Icarus adds */
    " accept_on alias always_comb always_ff always_latch assert assume before bind bins binsof bit break byte chandle"
    " checker class clocking const constraint context continue cover covergroup coverpoint cross dist do endchecker"
    " endclass endclocking endgroup endinterface endpackage endprogram endproperty endsequence enum eventually expect"
    " export extends extern final first_match foreach forkjoin global iff ignore_bins illegal_bins implements implies"
    " import inside int interconnect interface intersect join_any join_none let local logic longint matches modport"
    " nettype new nexttime null package packed priority program property protected pure rand randc randcase"
    " randsequence ref reject_on restrict return s_always s_eventually s_nexttime s_until s_until_with sequence"
    " shortint shortreal soft solve static string strong struct super sync_accept_on sync_reject_on tagged this"
    " throughout timeprecision timeunit type typedef union unique unique0 until until_with untyped var virtual void"
    " wait_order weak wildcard with within mailbox process randomize semaphore std wone wreal"
    /* C++, and the words of its libraries and of SystemC that Verilator warns of */
    " abort alignas alignof and_eq asm atomic_cancel atomic_commit atomic_noexcept auto bit_vector bitand bitor bool"
    " catch cdecl char char16_t char32_t char8_t co_await co_return co_yield compl complex concept const_cast"
    " const_iterator const_reference consteval constexpr constinit decltype delete deque double dynamic_cast explicit"
    " false far float friend goto huge inline interrupt iterator list long map multimap multiset mutable namespace near"
    " noexcept not_eq nullptr NULL operator or_eq override pascal private public queue reference register"
    " reinterpret_cast requires sc_clock sc_in sc_inout sc_out sc_signal sensitive sensitive_neg sensitive_pos set"
    " short sizeof stack static_assert static_cast switch synchronized template thread_local throw transaction_safe"
    " transaction_safe_dynamic true try type_info typeid typename uint16_t uint32_t uint8_t using vector volatile"
    " wchar_t xor_eq TOP ";

bool verilog_is_reserved(const char *word) {
    g_autofree char *spaced = g_strdup_printf(" %s ", word);
    return strstr(reserved, spaced) != NULL;
}

static char *folded(Arena *arena, const char *name) {
    return arena_adopt(arena, g_ascii_strdown(name, -1), g_free);
}

VerilogNames *verilog_names_new(Arena *arena, const char *fixed) {
    VerilogNames *names = NEW(arena, VerilogNames);
    *names = (VerilogNames){arena, arena_table(arena, g_str_hash, g_str_equal)};
    g_auto(GStrv) words = g_strsplit(fixed, " ", -1);
    for (char **word = words; *word; word++)
        g_hash_table_insert(names->taken, folded(arena, *word), GINT_TO_POINTER(1));
    return names;
}

/* Underscores stand alone and within, since Verilator's own names have two together. */
static const char *plain_word(Arena *arena, const char *text) {
    GString *word = arena_string(arena);
    for (; *text && word->len < LONGEST_NAME; text++) {
        if (g_ascii_isalnum(*text))
            g_string_append_c(word, *text);
        else if (word->len > 0 && word->str[word->len - 1] != '_')
            g_string_append_c(word, '_');
    }
    if (g_str_has_suffix(word->str, "_"))
        g_string_truncate(word, word->len - 1);
    if (!g_ascii_isalpha(word->str[0]))
        g_string_prepend_c(word, 'n');
    return word->str;
}

const char *verilog_name(VerilogNames *names, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    const char *word = plain_word(names->arena, text), *name = word;
    char *key = folded(names->arena, word);
    int number = MAX(1, GPOINTER_TO_INT(g_hash_table_lookup(names->taken, key)));
    while (verilog_is_reserved(name) || g_hash_table_contains(names->taken, folded(names->arena, name)))
        name = arena_printf(names->arena, "%s_%d", word, ++number);
    g_hash_table_insert(names->taken, folded(names->arena, name), GINT_TO_POINTER(1));
    g_hash_table_insert(names->taken, key, GINT_TO_POINTER(number));
    return name;
}
