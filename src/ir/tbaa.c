/* tbaa.c: a tag is (base type, access type, offset). A type is its name, then a type and an offset for each member; a
 * scalar's only member is the more general type, which leads through `char` to a root. */
#include "ir/tbaa.h"

typedef struct {
    LLVMValueRef base, access;
    uint64_t offset;
} Tag;

LLVMValueRef tbaa_tag(LLVMValueRef instruction) {
    LLVMValueRef tag = ir_metadata(instruction, "tbaa");
    /* The other formats are not understood. */
    bool is_path = tag && LLVMGetNumOperands(tag) >= 3 && LLVMIsAMDNode(LLVMGetOperand(tag, 0)) &&
                   LLVMIsAMDString(LLVMGetOperand(LLVMGetOperand(tag, 0), 0));
    return is_path ? tag : NULL;
}

static Tag read_tag(LLVMValueRef tag) {
    return (Tag){LLVMGetOperand(tag, 0), LLVMGetOperand(tag, 1), LLVMConstIntGetZExtValue(LLVMGetOperand(tag, 2))};
}

static LLVMValueRef parent_of(LLVMValueRef type) {
    return LLVMGetNumOperands(type) < 2 ? NULL : LLVMGetOperand(type, 1);
}

/* Makes the offset relative to the member. */
static LLVMValueRef member_at(LLVMValueRef type, uint64_t *offset) {
    LLVMValueRef member = parent_of(type);
    uint64_t start = 0;
    for (int i = 1; i + 1 < LLVMGetNumOperands(type); i += 2) {
        uint64_t next = LLVMConstIntGetZExtValue(LLVMGetOperand(type, i + 1));
        if (next > *offset)
            break;
        member = LLVMGetOperand(type, i);
        start = next;
    }
    *offset -= start;
    return member;
}

static LLVMValueRef common_type(LLVMValueRef first, LLVMValueRef second) {
    for (; first; first = parent_of(first))
        for (LLVMValueRef other = second; other; other = parent_of(other))
            if (other == first)
                return first;
    return NULL;
}

/* Whether `inner`'s base may lie on the path to what `outer` accesses. If so, that settles whether they meet. */
static bool may_enclose(Tag outer, Tag inner, LLVMValueRef common, bool *meets) {
    *meets = outer.access == outer.base && outer.access == common;
    if (*meets)
        return true;
    for (LLVMValueRef type = outer.base; type; type = member_at(type, &outer.offset)) {
        if (type == inner.base) {
            *meets = outer.offset == inner.offset || type == outer.access || inner.base == inner.access;
            return true;
        }
    }
    return false;
}

typedef enum { TYPES_MEET, OTHER_MEMBERS, UNRELATED_TYPES } Relation;

static Relation relation_of(LLVMValueRef first, LLVMValueRef second) {
    if (!first || !second || first == second)
        return TYPES_MEET;
    Tag one = read_tag(first), other = read_tag(second);
    LLVMValueRef common = common_type(one.access, other.access);
    bool meets = true;
    if (common && !may_enclose(one, other, common, &meets) && !may_enclose(other, one, common, &meets))
        return UNRELATED_TYPES;
    return meets ? TYPES_MEET : OTHER_MEMBERS;
}

bool tbaa_may_meet(LLVMValueRef first, LLVMValueRef second) {
    return relation_of(first, second) == TYPES_MEET;
}

bool tbaa_are_other_members(LLVMValueRef first, LLVMValueRef second) {
    return relation_of(first, second) == OTHER_MEMBERS;
}

bool tbaa_is_untyped(LLVMValueRef tag) {
    LLVMValueRef parent = tag ? parent_of(read_tag(tag).access) : NULL;
    return !parent || !parent_of(parent);
}

bool tbaa_is_within(LLVMValueRef tag, const char *name) {
    return tag && ir_node_is(read_tag(tag).base, name);
}
