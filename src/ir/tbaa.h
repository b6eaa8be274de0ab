/* tbaa.h: what C's rules on the types of accesses say, from the !tbaa tags that clang leaves. NULL is any type. */
#ifndef WEIR_IR_TBAA_H
#define WEIR_IR_TBAA_H

#include "ir/ir.h"

LLVMValueRef tbaa_tag(LLVMValueRef instruction);
bool tbaa_may_meet(LLVMValueRef first, LLVMValueRef second);
/* Whether they reach different members of one struct. */
bool tbaa_are_other_members(LLVMValueRef first, LLVMValueRef second);
/* Whether the access may touch an object of any type, as one of a character does. */
bool tbaa_is_untyped(LLVMValueRef tag);
/* Whether it is an access to a member of the struct of that name. */
bool tbaa_is_within(LLVMValueRef tag, const char *name);

#endif
