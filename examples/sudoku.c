/* Solves a sudoku by backtracking, always at the cell with the fewest choices.
 *
 * The argument is 81 characters, row by row, with anything but 1 to 9 for an empty cell. */
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { SIDE = 9, CELLS = SIDE * SIDE, ALL_DIGITS = 0x3fe };

static int grid[CELLS];
static unsigned in_row[SIDE], in_column[SIDE], in_box[SIDE]; /* bit d is set once digit d is there */

static int box_of(int cell) {
    return cell / 27 * 3 + cell % SIDE / 3;
}

static unsigned choices(int cell) {
    return ALL_DIGITS & ~(in_row[cell / SIDE] | in_column[cell % SIDE] | in_box[box_of(cell)]);
}

/* Puts the digit in, or takes it out again. */
static void toggle(int cell, int digit) {
    grid[cell] ^= digit;
    in_row[cell / SIDE] ^= 1U << digit;
    in_column[cell % SIDE] ^= 1U << digit;
    in_box[box_of(cell)] ^= 1U << digit;
}

static bool solve(void) {
    int best = -1, fewest = SIDE + 1;
    for (int cell = 0; cell < CELLS; cell++) {
        const int count = grid[cell] ? fewest : __builtin_popcount(choices(cell));
        if (count < fewest) {
            best = cell;
            fewest = count;
        }
    }
    for (int digit = 1; digit <= SIDE && best >= 0; digit++) {
        if (!(choices(best) >> digit & 1))
            continue;
        toggle(best, digit);
        if (solve())
            return true;
        toggle(best, digit);
    }
    return best < 0;
}

int main(int count, char **arguments) {
    const char *puzzle =
        count > 1 ? arguments[1] : "......8.4....4.9..3....9.6......4..........8.1658....2...493.5.....86..949..12..8";
    bool valid = strlen(puzzle) == CELLS;
    for (int cell = 0; cell < CELLS && valid; cell++) {
        const int digit = puzzle[cell] - '0';
        if (digit >= 1 && digit <= SIDE) {
            valid = choices(cell) >> digit & 1;
            toggle(cell, digit);
        }
    }
    if (!valid || !solve()) {
        puts("no solution");
        return 1;
    }
    for (int cell = 0; cell < CELLS; cell++) {
        putchar('0' + grid[cell]);
        putchar(cell % SIDE == SIDE - 1 ? '\n' : ' ');
    }
    return 0;
}
