/* core_link.h: what a stream program on a machine says to its host, in words on stream channel 0.
 *
 * A message starts with a word that has its kind in the low bits and a number above them. Items go raw. Before anything
 * else the core receives the outputs after which it will be stopped, or 0. */
#ifndef WEIR_CORE_LINK_H
#define WEIR_CORE_LINK_H

typedef enum {
    WEIR_SAYS_READ,   /* port. Sends the most items that it wants; receives how many there are, and then those */
    WEIR_SAYS_AWAIT,  /* likewise, but it has nothing else to do, and takes 0 for the end */
    WEIR_SAYS_WRITE,  /* port. Sends a count of items, and then those */
    WEIR_SAYS_PRINT,  /* which statement. Sends the numbers in it */
    WEIR_SAYS_FAILED, /* a weir_wait. Sends which text is the message, the value to show, and which is the position */
    WEIR_SAYS_DONE    /* a weir_status. Receives any word when it is to run again */
} weir_saying;

enum { WEIR_SAYING_BITS = 3 };

#endif
