/* subsets.c: propagation with a queue. Sets are never changed, so nodes share them; and a node merges all that has
 * reached it in one go, so a parameter with thousands of callers costs no more than their sum. */
#include "ir/subsets.h"

#include <stdlib.h>

enum { BYTE_EFFORT = 2, SEND_EFFORT = 8 };

/* A list of sets that have arrived, of successors, or of watchers. */
typedef struct Link {
    struct Link *next;
    union {
        ObjectSet set;
        SetNode *node;
        struct {
            SetWatcher *watcher;
            void *subject;
        };
    };
} Link;

struct SetNode {
    ObjectSet set;
    Link *arrivals, *successors, *watchers;
};

struct Subsets {
    Arena *arena;
    void *context;
    GQueue *waiting; /* the nodes with arrivals */
    Link *spare;
    GArray *marks; /* for each object, the last merge that met it */
    GArray *added;
    int merges;
    int64_t effort;
};

Subsets *subsets_new(Arena *arena, void *context) {
    Subsets subsets = {.arena = arena,
                       .context = context,
                       .waiting = arena_adopt(arena, g_queue_new(), (GDestroyNotify)g_queue_free),
                       .marks = arena_array(arena, sizeof(int)),
                       .added = arena_array(arena, sizeof(int))};
    return CLONE(arena, Subsets, &subsets);
}

SetNode *set_node_new(Subsets *subsets) {
    return NEW(subsets->arena, SetNode);
}

ObjectSet set_objects(const SetNode *node) {
    return node ? node->set : (ObjectSet){0};
}

static Link *push(Subsets *subsets, Link **list) {
    subsets->effort += subsets->spare ? 0 : BYTE_EFFORT * sizeof(Link);
    Link *link = subsets->spare ? subsets->spare : NEW(subsets->arena, Link);
    subsets->spare = link->next;
    link->next = *list;
    return *list = link;
}

static void send(Subsets *subsets, ObjectSet set, SetNode *node) {
    subsets->effort += SEND_EFFORT;
    if (!set.count || set.objects == node->set.objects ||
        (node->arrivals && node->arrivals->set.objects == set.objects))
        return;
    if (!node->arrivals)
        g_queue_push_tail(subsets->waiting, node);
    push(subsets, &node->arrivals)->set = set;
}

void set_add(Subsets *subsets, SetNode *node, int object) {
    while ((int)subsets->marks->len <= object)
        g_array_append_vals(subsets->marks, &(int){0}, 1);
    send(subsets, (ObjectSet){CLONE(subsets->arena, int, &object), 1}, node);
}

void set_flow(Subsets *subsets, SetNode *from, SetNode *to) {
    if (!from || !to || from == to || (from->successors && from->successors->node == to))
        return;
    push(subsets, &from->successors)->node = to;
    send(subsets, from->set, to);
}

void set_watch(Subsets *subsets, SetNode *node, SetWatcher *watcher, void *subject) {
    Link *link = push(subsets, &node->watchers);
    link->watcher = watcher;
    link->subject = subject;
    for (int i = 0; i < node->set.count; i++)
        watcher(subsets->context, subject, node->set.objects[i]);
}

static int compare_objects(const void *first, const void *second) {
    return *(const int *)first - *(const int *)second;
}

/* Leaves what is new in `added`, and returns the largest set that came. */
static ObjectSet take_arrivals(Subsets *subsets, SetNode *node) {
    int *marks = (int *)subsets->marks->data, merge = ++subsets->merges;
    for (int i = 0; i < node->set.count; i++)
        marks[node->set.objects[i]] = merge;
    g_array_set_size(subsets->added, 0);
    ObjectSet largest = {0};
    subsets->effort += node->set.count;
    for (Link *link; (link = node->arrivals);) {
        for (const int *object = link->set.objects; object < link->set.objects + link->set.count; object++) {
            if (marks[*object] != merge)
                g_array_append_vals(subsets->added, object, 1);
            marks[*object] = merge;
        }
        subsets->effort += link->set.count;
        largest = link->set.count > largest.count ? link->set : largest;
        node->arrivals = link->next;
        link->next = subsets->spare;
        subsets->spare = link;
    }
    return largest;
}

static ObjectSet united(Arena *arena, ObjectSet old, GArray *added) {
    g_array_sort(added, compare_objects);
    const int *fresh = (const int *)added->data;
    int count = old.count + (int)added->len, *objects = NEW_ARRAY(arena, int, count);
    for (int i = 0, j = 0; i + j < count;) {
        bool takes_old = j == (int)added->len || (i < old.count && old.objects[i] < fresh[j]);
        objects[i + j] = takes_old ? old.objects[i] : fresh[j];
        i += takes_old;
        j += !takes_old;
    }
    return (ObjectSet){objects, count};
}

bool subsets_solve_within(Subsets *subsets, int64_t effort) {
    GArray *added = subsets->added;
    for (SetNode *node; subsets->effort <= effort && (node = g_queue_pop_head(subsets->waiting));) {
        ObjectSet largest = take_arrivals(subsets, node);
        if (!added->len)
            continue;
        node->set =
            largest.count == node->set.count + (int)added->len ? largest : united(subsets->arena, node->set, added);
        if (node->set.objects != largest.objects)
            subsets->effort += (int64_t)sizeof(int) * BYTE_EFFORT * node->set.count;
        for (const Link *link = node->successors; link; link = link->next)
            send(subsets, node->set, link->node);
        for (const Link *link = node->watchers; link; link = link->next)
            for (guint i = 0; i < added->len; i++)
                link->watcher(subsets->context, link->subject, g_array_index(added, int, i));
    }
    return g_queue_is_empty(subsets->waiting);
}

void subsets_solve(Subsets *subsets) {
    subsets_solve_within(subsets, INT64_MAX);
}

ObjectSet object_sets_unite(Arena *arena, ObjectSet first, ObjectSet second) {
    if (!first.count || first.objects == second.objects)
        return second;
    g_autoptr(GArray) added = g_array_new(false, false, sizeof(int));
    for (int i = 0, j = 0; j < second.count; j++) {
        while (i < first.count && first.objects[i] < second.objects[j])
            i++;
        if (i == first.count || first.objects[i] != second.objects[j])
            g_array_append_val(added, second.objects[j]);
    }
    if (!added->len)
        return first;
    return first.count + (int)added->len == second.count ? second : united(arena, first, added);
}

bool object_set_has(ObjectSet set, int object) {
    return set.count && bsearch(&object, set.objects, set.count, sizeof(int), compare_objects);
}

bool object_sets_meet(ObjectSet first, ObjectSet second) {
    for (int i = 0, j = 0; i < first.count && j < second.count;) {
        if (first.objects[i] == second.objects[j])
            return true;
        if (first.objects[i] < second.objects[j])
            i++;
        else
            j++;
    }
    return false;
}
