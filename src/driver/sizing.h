/* sizing.h: the hardware that is built for a compiled program. */
#ifndef WEIR_DRIVER_SIZING_H
#define WEIR_DRIVER_SIZING_H

#include "driver/cross.h"
#include "rtl/hardware.h"

/* With the memory that --memory asks for, or else that hardware_new chooses. */
const Hardware *cross_hardware(const Cross *cross);
/* Likewise, but a C program with a heap or a stack is run as it will be in an FPGA, with no input and no files. If that
 * shows that it needs more memory, it gets more. */
const Hardware *cross_tried_hardware(const Cross *cross);

#endif
