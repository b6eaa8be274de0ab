/* binding.c: the extension `_binding`, which calls a compiled program on NumPy arrays.
 *
 * It has only what must be C: loading, locking, and the whole of a call whose arrays are just right. _stream.py does
 * the rest, and words the errors. It keeps to Python's stable ABI and to NumPy's array interface, so one build serves
 * every version of both. */
#define Py_LIMITED_API 0x03090000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "cpu_check.h"
#include "module.h"

#include <dlfcn.h>
#include <pthread.h>

#define LIBRARY_CAPSULE "weir.library"
#define MODULE_SYMBOL "weir_python_module"

/* What an array's `__array_struct__` holds. */
typedef struct {
    int version, rank;
    char kind;
    int number_bytes, flags;
    Py_intptr_t *shape, *strides;
    char *data;
} ArrayStruct;

enum { CONTIGUOUS = 0x1, ALIGNED = 0x100, NATIVE_ORDER = 0x200, WRITEABLE = 0x400 };
enum { READ_FLAGS = CONTIGUOUS | ALIGNED | NATIVE_ORDER, WRITE_FLAGS = READ_FLAGS | WRITEABLE };

typedef struct {
    PyObject *capsule; /* it keeps the array alive, and unable to change size */
    const ArrayStruct *array;
    size_t count, bytes;
} View;

typedef struct {
    PyObject ob_base;
    const weir_module *module;
    void *memory;
    pthread_mutex_t lock; /* of `memory`; taken only with the GIL released */
    View input, output;   /* arrays of one item, which others must be like */
    int in_place;         /* `out` may be `x` */
    PyObject *library, *allocate, *item_dtype, *struct_name;
} Core;

typedef struct {
    size_t written, consumed;
    char *error; /* a copy, since another thread may reset the instance */
} Outcome;

/* ---- Arrays ---- */

static bool view_open(const Core *self, PyObject *object, View *view) {
    view->capsule = PyObject_GetAttr(object, self->struct_name);
    view->array = view->capsule ? PyCapsule_GetPointer(view->capsule, NULL) : NULL;
    if (!view->array || view->array->rank < 1) {
        PyErr_Clear();
        return false;
    }
    view->count = (size_t)view->array->shape[0];
    view->bytes = (size_t)view->array->number_bytes;
    for (int i = 0; i < view->array->rank; i++)
        view->bytes *= (size_t)view->array->shape[i];
    return true;
}

static bool view_like(const Core *self, PyObject *object, const View *model, int flags, View *view) {
    if (!view_open(self, object, view))
        return false;
    const ArrayStruct *got = view->array, *wanted = model->array;
    bool like = got->kind == wanted->kind && got->number_bytes == wanted->number_bytes && got->rank == wanted->rank &&
                (got->flags & flags) == flags;
    for (int i = 1; like && i < got->rank; i++)
        like = got->shape[i] == wanted->shape[i];
    return like;
}

static bool may_write(const Core *self, const View *in, const View *out) {
    const uintptr_t from = (uintptr_t)in->array->data, to = (uintptr_t)out->array->data;
    return !in->bytes || !out->bytes || from + in->bytes <= to || to + out->bytes <= from ||
           (from == to && self->in_place);
}

static PyObject *new_output(const Core *self, size_t count) {
    PyObject *length = PyLong_FromSize_t(count);
    PyObject *array = length ? PyObject_CallFunctionObjArgs(self->allocate, length, self->item_dtype, NULL) : NULL;
    Py_XDECREF(length);
    return array;
}

/* ---- Calls into the program ---- */

static bool is_started(const Core *self) {
    if (!self->module)
        PyErr_SetString(PyExc_RuntimeError, "the stream's __init__ has not been called");
    return self->module != NULL;
}

static PyThreadState *enter(Core *self) {
    PyThreadState *thread = PyEval_SaveThread();
    pthread_mutex_lock(&self->lock);
    return thread;
}

/* Returns a copy of the program's error, or NULL. */
static char *leave(Core *self, PyThreadState *thread) {
    const char *error = self->module->error(self->memory);
    char *copy = error ? strdup(error) : NULL;
    pthread_mutex_unlock(&self->lock);
    PyEval_RestoreThread(thread);
    return copy;
}

/* Frees `error`, and returns it as a string or as None. */
static PyObject *take_error(char *error) {
    PyObject *text = error ? PyUnicode_DecodeFSDefault(error) : Py_BuildValue("");
    free(error);
    return text;
}

static Outcome process(Core *self, const View *in, const View *out, size_t capacity) {
    Outcome outcome;
    PyThreadState *thread = enter(self);
    outcome.written =
        self->module->process(self->memory, in->array->data, in->count, out->array->data, capacity, &outcome.consumed);
    outcome.error = leave(self, thread);
    return outcome;
}

/* Returns false, having done nothing, if the call is one for `_call`. */
static bool call_directly(Core *self, PyObject *x, PyObject *given, PyObject **result) {
    View in = {0}, out = {0};
    PyObject *made = NULL;
    bool suits = self->module->max_output && view_like(self, x, &self->input, READ_FLAGS, &in);
    const size_t room = suits ? self->module->max_output(in.count) : 0;
    PyObject *y = suits &&given == Py_None ? made = new_output(self, room) : given;
    suits = suits && y && view_like(self, y, &self->output, WRITE_FLAGS, &out) && out.count >= room &&
            may_write(self, &in, &out);
    *result = NULL;
    if (suits) {
        const Outcome outcome = process(self, &in, &out, room);
        const Py_ssize_t written = (Py_ssize_t)outcome.written;
        if (outcome.error)
            *result = PyObject_CallMethod((PyObject *)self, "_finish", "OnN", y, written, take_error(outcome.error));
        else
            *result = outcome.written == out.count ? (Py_INCREF(y), y) : PySequence_GetSlice(y, 0, written);
    }
    Py_XDECREF(in.capsule);
    Py_XDECREF(out.capsule);
    Py_XDECREF(made);
    return suits || !y;
}

static PyObject *core_call(Core *self, PyObject *arguments, PyObject *keywords) {
    static const char *const names[] = {"", "out", NULL};
    PyObject *x, *out = Py_None, *result;
    if (!keywords && PyTuple_Size(arguments) == 1)
        x = PyTuple_GetItem(arguments, 0);
    else if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O|O:stream", (char **)names, &x, &out))
        return NULL;
    if (!is_started(self))
        return NULL;
    return call_directly(self, x, out, &result) ? result : PyObject_CallMethod((PyObject *)self, "_call", "OO", x, out);
}

static PyObject *core_process(Core *self, PyObject *arguments) {
    PyObject *x, *y, *result = NULL;
    View in = {0}, out = {0};
    if (!is_started(self) || !PyArg_ParseTuple(arguments, "OO", &x, &y))
        return NULL;
    if (view_like(self, x, &self->input, READ_FLAGS, &in) && view_like(self, y, &self->output, WRITE_FLAGS, &out) &&
        may_write(self, &in, &out)) {
        const Outcome outcome = process(self, &in, &out, out.count);
        result =
            Py_BuildValue("nnN", (Py_ssize_t)outcome.written, (Py_ssize_t)outcome.consumed, take_error(outcome.error));
    } else {
        PyErr_SetString(PyExc_ValueError, "out overlaps the input; only a program with rates of 1:1 and items of one "
                                          "size can work in place, and then both must start at the same item");
    }
    Py_XDECREF(in.capsule);
    Py_XDECREF(out.capsule);
    return result;
}

static PyObject *core_max_output(Core *self, PyObject *number) {
    const size_t count = PyLong_AsSize_t(number);
    if (PyErr_Occurred() || !is_started(self))
        return NULL;
    return self->module->max_output ? PyLong_FromSize_t(self->module->max_output(count)) : Py_BuildValue("");
}

static PyObject *core_reset(Core *self, PyObject *Py_UNUSED(nothing)) {
    if (!is_started(self))
        return NULL;
    PyThreadState *thread = enter(self);
    self->module->reset(self->memory);
    return take_error(leave(self, thread));
}

typedef struct {
    int parameter;
    const char *values, *before; /* the data of `bytes` objects, which is aligned for doubles */
} Change;

/* Returns a copy of the cause if one is refused, having undone those before it. */
static char *change_all(Core *self, const Change *changes, Py_ssize_t count) {
    for (Py_ssize_t i = 0; i < count; i++) {
        const char *refusal = self->module->set(self->memory, changes[i].parameter, (const double *)changes[i].values);
        if (!refusal)
            continue;
        char *copy = strdup(refusal);
        while (i-- > 0)
            self->module->set(self->memory, changes[i].parameter, (const double *)changes[i].before);
        return copy;
    }
    return NULL;
}

static PyObject *core_set(Core *self, PyObject *tuples) {
    const Py_ssize_t count = is_started(self) ? PyTuple_Size(tuples) : -1;
    if (count < 0)
        return NULL;
    Change *changes = PyMem_Malloc((size_t)count * sizeof *changes);
    if (!changes)
        return PyErr_NoMemory();
    bool parsed = true;
    for (Py_ssize_t i = 0, bytes; parsed && i < count; i++)
        parsed = PyArg_ParseTuple(PyTuple_GetItem(tuples, i), "iy#y#", &changes[i].parameter, &changes[i].values,
                                  &bytes, &changes[i].before, &bytes);
    PyObject *refusal = NULL;
    if (parsed) {
        PyThreadState *thread = enter(self);
        char *copy = change_all(self, changes, count);
        free(leave(self, thread));
        refusal = take_error(copy);
    }
    PyMem_Free(changes);
    return refusal;
}

/* ---- Life ---- */

static PyObject *core_start(Core *self, PyObject *arguments) {
    PyObject *library, *input, *output, *allocate, *item_dtype;
    const char *values;
    Py_ssize_t bytes;
    if (self->library)
        return PyErr_Format(PyExc_RuntimeError, "the stream has been started already");
    if (!PyArg_ParseTuple(arguments, "Oy#OOOOp", &library, &values, &bytes, &input, &output, &allocate, &item_dtype,
                          &self->in_place))
        return NULL;
    const weir_module *module = PyCapsule_GetPointer(library, LIBRARY_CAPSULE);
    if (!module)
        return NULL;
    Py_INCREF(self->library = library);
    Py_INCREF(self->allocate = allocate);
    Py_INCREF(self->item_dtype = item_dtype);
    if (!(self->struct_name = PyUnicode_InternFromString("__array_struct__")) ||
        !view_open(self, input, &self->input) || !view_open(self, output, &self->output) ||
        !(self->memory = malloc(module->size())))
        return PyErr_NoMemory();
    pthread_mutex_init(&self->lock, NULL);
    PyThreadState *thread = enter(self);
    module->init(self->memory, (const double *)values);
    self->module = module;
    return take_error(leave(self, thread));
}

static void core_dealloc(Core *self) {
    PyTypeObject *type = Py_TYPE(self);
    free(self->memory);
    Py_XDECREF(self->input.capsule);
    Py_XDECREF(self->output.capsule);
    Py_XDECREF(self->library);
    Py_XDECREF(self->allocate);
    Py_XDECREF(self->item_dtype);
    Py_XDECREF(self->struct_name);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
    Py_DECREF(type);
}

static void unload(PyObject *capsule) {
    dlclose(PyCapsule_GetContext(capsule));
}

static PyObject *load(PyObject *Py_UNUSED(binding), PyObject *path) {
    const char *name = PyBytes_AsString(path);
    if (!name)
        return NULL;
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    const weir_module *module = library ? dlsym(library, MODULE_SYMBOL) : NULL;
    if (!module)
        return PyErr_Format(PyExc_ImportError, "cannot load the compiled program: %s", dlerror());
    PyObject *capsule = PyCapsule_New((void *)module, LIBRARY_CAPSULE, unload);
    if (!capsule)
        return NULL;
    PyCapsule_SetContext(capsule, library);
    char lacking[WEIR_LACKING_BYTES];
    weir_cpu_lacks(module->cpu_features, lacking);
    return Py_BuildValue("Nss", capsule, module->description, lacking);
}

/* _binding.pyi describes these. Python wants the tables writeable, but does not write to them. */
static PyMethodDef core_methods[] = {
    {"_start", (PyCFunction)core_start, METH_VARARGS, NULL},
    {"_process", (PyCFunction)core_process, METH_VARARGS, NULL},
    {"_max_output", (PyCFunction)core_max_output, METH_O, NULL},
    {"_reset", (PyCFunction)core_reset, METH_NOARGS, NULL},
    {"_set", (PyCFunction)core_set, METH_O, NULL},
    {0},
};

static int add_core(PyObject *binding) {
    PyType_Slot slots[] = {{Py_tp_new, (void *)PyType_GenericNew},
                           {Py_tp_dealloc, (void *)core_dealloc},
                           {Py_tp_call, (void *)core_call},
                           {Py_tp_methods, core_methods},
                           {0}};
    PyType_Spec spec = {"_binding.Core", sizeof(Core), 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots};
    PyObject *type = PyType_FromSpec(&spec);
    const int status = type ? PyObject_SetAttrString(binding, "Core", type) : -1;
    Py_XDECREF(type);
    return status;
}

PyMODINIT_FUNC PyInit__binding(void) {
    static PyMethodDef functions[] = {{"load", load, METH_O, NULL}, {0}};
    static PyModuleDef_Slot slots[] = {{Py_mod_exec, (void *)add_core}, {0}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "_binding", .m_methods = functions,
                                     .m_slots = slots};
    return PyModuleDef_Init(&definition);
}
