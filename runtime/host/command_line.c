/* command_line.c: the command line of a built program. */
#include "host/prerequisites.h"
#include "host/report.h"
#include "parallel/ranks.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern const weir_program weir_main_program;

/* `getopt_long` returns FIRST_CODE plus the index for an option that has no letter. */
enum { MOST_OPTIONS = 32, FIRST_CODE = 256, NAME_COLUMNS = 18 };

typedef struct {
    struct option words[MOST_OPTIONS];
    char letters[2 * MOST_OPTIONS];
} Syntax;

static const char *top_item(const weir_port *ports, int count) {
    return count && ports[0].role == WEIR_PORT_TOP ? ports[0].item_name : "void";
}

static void print_option(const weir_host_option *option) {
    printf(option->letter ? "  -%c, " : "      ", option->letter);
    printf("--%s %-*s%s\n", option->name, NAME_COLUMNS - (int)strlen(option->name), option->argument,
           option->description);
}

static int print_help(const weir_program *program) {
    static const char *const types[] = {[WEIR_PART_BOOLEAN] = "boolean",
                                        [WEIR_PART_INT] = "int",
                                        [WEIR_PART_FLOAT] = "float",
                                        [WEIR_PART_DOUBLE] = "double"};
    printf("Usage: %s [OPTION]...\n\nRuns the %s->%s stream %s.\n\nOptions:\n", program_invocation_short_name,
           top_item(program->inputs, program->input_count), top_item(program->outputs, program->output_count),
           program->name);
    for (const weir_host_option *option = weir_host_option_table; option->name; option++)
        print_option(option);
    print_option(&(weir_host_option){"help", 'h', "", "show this help"});
    if (program->parameter_count)
        printf("\nParameters, each of which needs a --set:\n");
    for (int i = 0; i < program->parameter_count; i++)
        printf("  %s %s\n", types[program->parameters[i].kind], program->parameters[i].name);
    return WEIR_EXIT_OK;
}

static Syntax describe_syntax(void) {
    Syntax syntax = {.letters = "h"};
    char *letters = syntax.letters + 1;
    int count = 0;
    for (const weir_host_option *option = weir_host_option_table; option->name; option++, count++) {
        syntax.words[count] = (struct option){option->name, required_argument, NULL, FIRST_CODE + count};
        if (option->letter) {
            syntax.words[count].val = (unsigned char)option->letter;
            *letters++ = option->letter;
            *letters++ = ':';
        }
    }
    syntax.words[count] = (struct option){"help", no_argument, NULL, 'h'};
    return syntax;
}

static const char *option_name(const Syntax *syntax, int code) {
    const struct option *word = syntax->words;
    while (word->name && word->val != code)
        word++;
    return word->name;
}

static int lead(int count, char **arguments, weir_network *network) {
    Syntax syntax = describe_syntax();
    weir_host_options options = {.network = network};
    for (int code = 0; (code = getopt_long(count, arguments, syntax.letters, syntax.words, NULL)) != -1;) {
        if (code == 'h')
            return print_help(&weir_main_program);
        const char *name = option_name(&syntax, code);
        if (!name)
            host_note("--help lists the options");
        if (!name || !weir_host_set_option(&options, name, optarg))
            return WEIR_EXIT_USAGE;
    }
    if (optind < count)
        return host_usage_error("unexpected argument '%s'; name the input with -i and the output with -o",
                                arguments[optind]);
    return weir_host_run(&weir_main_program, &options);
}

int weir_host_main(int count, char **arguments, weir_network *network) {
    if (network && network->rank > 0) {
        /* Leaving without a word is what makes the launcher end the other ranks. */
        if (host_check_cpu(&weir_main_program))
            exit(WEIR_EXIT_FAILURE);
        return ranks_follow(&weir_main_program, network);
    }
    int status = lead(count, arguments, network);
    if (network)
        ranks_dismiss(network);
    return status;
}
