/* effects_output.c: sends what a call of the library would print to another stream. */
#include "ir/libc.h"

#include <string.h>

enum { MOST_FIXED = 4 }; /* of __vfprintf_chk */

bool output_can_be_redirected(LLVMValueRef call) {
    const LibcModel *model = libc_model_of_call(call);
    if (!model || !(model->traits & EFFECT_OUTPUT) || LLVMGetFirstUse(call))
        return false;
    FormatUse use = libc_format_use(model, call);
    return !use.writes && !use.uses_errno;
}

/* The first `fixed` arguments are those of the prototype. */
static void call_library(LLVMBuilderRef builder, const char *name, LLVMValueRef *arguments, unsigned count,
                         unsigned fixed, bool is_variadic) {
    LLVMModuleRef module = LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder)));
    LLVMTypeRef types[MOST_FIXED];
    for (unsigned i = 0; i < MIN(fixed, count); i++)
        types[i] = LLVMTypeOf(arguments[i]);
    LLVMTypeRef type =
        LLVMFunctionType(LLVMInt32TypeInContext(LLVMGetModuleContext(module)), types, fixed, is_variadic);
    LLVMBuildCall2(builder, type, ir_declare(module, name, type), arguments, count, "");
}

/* printf, vprintf, __printf_chk and __vprintf_chk have twins that take the stream first. */
static void print_to(LLVMBuilderRef builder, const LibcModel *model, LLVMValueRef call, LLVMValueRef stream) {
    unsigned count = LLVMGetNumArgOperands(call);
    g_autoptr(GPtrArray) arguments = g_ptr_array_new();
    g_ptr_array_add(arguments, stream);
    for (unsigned i = 0; i < count; i++)
        g_ptr_array_add(arguments, LLVMGetOperand(call, i));
    const char *tail = strstr(model->names, "printf");
    g_autofree char *name = g_strdup_printf("%.*sf%s", (int)(tail - model->names), model->names, tail);
    call_library(builder, name, (LLVMValueRef *)arguments->pdata, count + 1, strlen(model->roles) + 1,
                 !libc_argument(model, call, ROLE_LIST));
}

void output_redirect(LLVMValueRef call, LLVMValueRef stream) {
    const LibcModel *model = libc_model_of_call(call);
    const char *place = strchr(model->roles, ROLE_STREAM);
    if (place) {
        LLVMSetOperand(call, place - model->roles, stream);
        return;
    }
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(call));
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
    ir_build_before(builder, call);
    LLVMValueRef arguments[] = {LLVMGetOperand(call, 0), stream};
    if (libc_argument(model, call, ROLE_PRINT_FORMAT)) {
        print_to(builder, model, call, stream);
    } else {
        if (ir_is_pointer(arguments[0])) {
            call_library(builder, "fputs", arguments, 2, 2, false);
            arguments[0] = LLVMConstInt(LLVMInt32TypeInContext(context), '\n', false);
        }
        call_library(builder, "fputc", arguments, 2, 2, false);
    }
    LLVMDisposeBuilder(builder);
    ir_replace(call, NULL);
}
