/* main.c: the start of a built program. The linker leaves it out of weir and of an MPI program, which have their own.
 */
#include "network.h"

int main(int count, char **arguments) {
    return weir_host_main(count, arguments, NULL);
}
