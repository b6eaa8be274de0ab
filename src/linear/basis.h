/* basis.h: changes of basis that drop needless states, and turn most of the remaining weights into zeros and ones.
 *
 * These bases are badly conditioned at high orders, so the caller must try the result in floats. Each function returns
 * NULL if the algebra's budget runs out. */
#ifndef WEIR_LINEAR_BASIS_H
#define WEIR_LINEAR_BASIS_H

#include "linear/system.h"

/* The states are what the outputs would be, now and in the next firings, with no more input. Those that no output
 * shows are gone. */
const Linear *observer_form(Algebra *algebra, const Linear *system);
/* The states count what each input left behind, now and in the last firings. Those that none reaches are gone. */
const Linear *controller_form(Algebra *algebra, const Linear *system);

#endif
