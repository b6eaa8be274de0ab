/* print.c: the kernel IR as text. */
#include "kernel/kernel.h"

static void print_expr(GString *text, const Expr *expr);

static void print_place(GString *text, const Var *var, const Expr *index) {
    g_string_append(text, var->name);
    if (!index)
        return;
    g_string_append_c(text, '[');
    print_expr(text, index);
    g_string_append_c(text, ']');
}

static void print_expr(GString *text, const Expr *expr) {
    const OpInfo *info = op_info(expr->op);
    if (expr->op == OP_CONSTANT) {
        g_string_append_printf(text, expr->type == SCALAR_INT ? "%.0f" : "%#.9g", expr->value);
    } else if (expr->var) {
        print_place(text, expr->var, expr->a);
        if (expr->op == OP_SPAN)
            g_string_append_printf(text, ":%d", expr->stride);
    } else {
        bool infix = expr->b && !g_ascii_isalpha(info->spelling[0]);
        g_string_append_printf(text, "%s(",
                               infix                    ? ""
                               : expr->op == OP_CONVERT ? scalar_name(expr->type)
                                                        : info->spelling);
        const Expr *operands[] = {expr->a, expr->b, expr->c};
        for (int i = 0; i < 3 && operands[i]; i++) {
            if (i > 0)
                g_string_append_printf(text, "%s%s ", infix ? " " : "", infix ? info->spelling : ",");
            print_expr(text, operands[i]);
        }
        g_string_append_c(text, ')');
    }
}

static void print_operands(GString *text, const Stmt *stmt) {
    if (stmt->kind == STMT_DECLARE)
        g_string_append_printf(text, "%s%s[%d] ", stmt->var->vector ? "vector " : "", scalar_name(stmt->var->type),
                               stmt->var->length);
    if (stmt->var)
        print_place(text, stmt->var, stmt->index);
    if (stmt->var && stmt->value)
        g_string_append(text, " = ");
    if (stmt->value)
        print_expr(text, stmt->value);
    if (stmt->mask) {
        g_string_append(text, " where ");
        print_expr(text, stmt->mask);
    }
    if (stmt->message)
        g_string_append_printf(text, " \"%s\"", stmt->message);
    if (stmt->kind == STMT_SEND || stmt->kind == STMT_CALL)
        g_string_append_printf(text, " #%d", stmt->site);
    for (int i = 0; i < stmt->part_count; i++) {
        if (stmt->parts[i].value)
            print_expr(text, stmt->parts[i].value);
        else
            g_string_append_printf(text, "\"%s\"", stmt->parts[i].text);
    }
}

void block_print(GString *text, const Block *block, int depth) {
    static const char *const keywords[] = {"",       "",      "if ",  "while ",       "check ",
                                           "print ", "send ", "call", "await input ", "await room "};
    EACH_STMT(stmt, block) {
        g_string_append_printf(text, "%*s%s", 2 * depth, "", keywords[stmt->kind]);
        print_operands(text, stmt);
        g_string_append_c(text, '\n');
        block_print(text, &stmt->body, depth + 1);
        if (stmt->otherwise.first)
            g_string_append_printf(text, "%*selse\n", 2 * depth, "");
        block_print(text, &stmt->otherwise, depth + 1);
    }
}

static void print_phase(GString *text, const char *name, const Phase *phase) {
    g_string_append_printf(
        text, "%s pop %" G_GINT64_FORMAT "%s peek %" G_GINT64_FORMAT " push %" G_GINT64_FORMAT "%s\n", name, phase->pop,
        phase->dynamic_input ? "*" : "", phase->peek, phase->push, phase->dynamic_output ? "*" : "");
    block_print(text, &phase->body, 1);
}

static void print_procedures(GString *text, const char *kind, const GPtrArray *procedures) {
    EACH_IN(Procedure, procedure, procedures) {
        g_string_append_printf(text, "%s %s\n", kind, procedure->name);
        block_print(text, &procedure->body, 1);
    }
}

void kernel_print(GString *text, Kernel *kernel) {
    if (kernel->prework)
        print_phase(text, "prework", kernel->prework);
    print_phase(text, "work", &kernel->work);
    print_procedures(text, "handler", kernel->handlers);
    print_procedures(text, "function", kernel->functions);
}
