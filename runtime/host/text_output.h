/* text_output.h: one value as text, for files of numbers and for prints. */
#ifndef WEIR_HOST_TEXT_OUTPUT_H
#define WEIR_HOST_TEXT_OUTPUT_H

#include "host/decimal.h"
#include "host/writer.h"

void host_put_value(Writer *writer, Powers *powers, const void *value, weir_cell cell, bool boolean);

#endif
