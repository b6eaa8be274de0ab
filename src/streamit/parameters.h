/* parameters.h: the parameters of the top-level stream. */
#ifndef WEIR_STREAMIT_PARAMETERS_H
#define WEIR_STREAMIT_PARAMETERS_H

#include "streamit/check.h"
#include "streamit/evaluator.h"
#include "streamit/streamit.h"

/* Binds each to its setting, or to an OPEN variable that it lists in the program. */
void bind_top_parameters(Evaluator *ev, Checker *checker, const LoadOptions *options, const StreamDecl *top);

#endif
