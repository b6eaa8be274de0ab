/* document.c: Jansson keeps no positions, so the text that it has accepted is walked again beside its values. */
#include "machine/document.h"

#include "base/suggest.h"

#include <inttypes.h>
#include <string.h>

void document_fail(Document *document, Loc loc, const char *format, ...) {
    va_list values;
    va_start(values, format);
    char *text = arena_adopt(document->arena, g_strdup_vprintf(format, values), g_free);
    va_end(values);
    diag_error(document->diags, loc, "%s", text);
    longjmp(document->escape, 1);
}

void document_place(Document *document, const void *thing, Loc loc) {
    g_hash_table_insert(document->places, (void *)thing, CLONE(document->arena, Loc, &loc));
}

static Loc place_or(const Document *document, const void *thing, Loc fallback) {
    const Loc *loc = g_hash_table_lookup(document->places, thing);
    return loc ? *loc : fallback;
}

Loc document_loc(const Document *document, const void *thing) {
    return place_or(document, thing, (Loc){document->source, 1, 1});
}

/* ---- Positions ---- */

typedef struct {
    const char *at;
    Loc loc;
} Cursor;

static void advance(Cursor *cursor) {
    cursor->loc.line += *cursor->at == '\n';
    cursor->loc.column = *cursor->at == '\n' ? 1 : cursor->loc.column + 1;
    cursor->at = g_utf8_next_char(cursor->at);
}

/* Passes the next key, scalar or opening bracket, and returns where it began. */
static Loc pass_token(Cursor *cursor) {
    static const char between[] = " \t\n,:]}";
    while (*cursor->at && strchr(between, *cursor->at))
        advance(cursor);
    Loc start = cursor->loc;
    char first = *cursor->at;
    advance(cursor);
    if (first == '"') {
        for (; *cursor->at != '"'; advance(cursor))
            if (*cursor->at == '\\')
                advance(cursor);
        advance(cursor);
    } else if (first != '[' && first != '{') {
        while (!strchr(between, *cursor->at))
            advance(cursor);
    }
    return start;
}

static void place_values(Document *document, Cursor *cursor, json_t *value) {
    Loc loc = pass_token(cursor);
    if (!json_is_boolean(value) && !json_is_null(value)) /* Jansson has only one of each of those */
        document_place(document, value, loc);
    for (size_t i = 0; i < json_array_size(value); i++)
        place_values(document, cursor, json_array_get(value, i));
    for (void *member = json_object_iter(value); member; member = json_object_iter_next(value, member)) {
        document_place(document, json_object_iter_key(member), pass_token(cursor));
        place_values(document, cursor, json_object_iter_value(member));
    }
}

Entry document_parse(Document *document) {
    const Source *source = document->source;
    json_error_t error;
    json_t *root = json_loads(source->text, JSON_REJECT_DUPLICATES, &error);
    if (!root)
        document_fail(document, (Loc){source, MAX(error.line, 1), MAX(error.column, 1)}, "this is not valid JSON: %s",
                      error.text);
    arena_adopt(document->arena, root, (GDestroyNotify)json_delete);
    place_values(document, &(Cursor){source->text, {source, 1, 1}}, root);
    return (Entry){root, "machine", document_loc(document, root)};
}

/* ---- Values ---- */

Entry entry_member(const Document *document, Entry object, const char *key) {
    void *member = json_object_iter_at(object.json, key);
    if (!member)
        return (Entry){NULL, key, object.loc};
    json_t *value = json_object_iter_value(member);
    return (Entry){value, key, place_or(document, value, place_or(document, json_object_iter_key(member), object.loc))};
}

void entry_check_keys(Document *document, Entry object, const char *keys) {
    if (!json_is_object(object.json))
        document_fail(document, object.loc, "expected an object, {...}, for '%s'", object.key);
    char **known = arena_adopt(document->arena, g_strsplit(keys, " ", -1), (GDestroyNotify)g_strfreev);
    for (void *member = json_object_iter(object.json); member; member = json_object_iter_next(object.json, member)) {
        const char *key = json_object_iter_key(member);
        if (g_strv_contains((const char *const *)known, key) || g_str_equal(key, "comment"))
            continue;
        Suggestion near = {.wanted = key};
        for (char **other = known; *other; other++)
            suggestion_offer(&near, *other);
        const char *all = arena_adopt(document->arena, g_strjoinv(", ", known), g_free);
        document_fail(document, place_or(document, key, object.loc), "unknown key '%s'%s", key,
                      near.best ? suggestion_text(document->arena, &near)
                                : arena_printf(document->arena, "; the keys here are %s", all));
    }
}

Entry entry_required(Document *document, Entry object, const char *key) {
    Entry member = entry_member(document, object, key);
    if (!member.json)
        document_fail(document, object.loc, "'%s' is missing", key);
    return member;
}

int entry_length(Document *document, Entry list, int most) {
    if (list.json && !json_is_array(list.json))
        document_fail(document, list.loc, "expected a list, [...], for '%s'", list.key);
    size_t length = json_array_size(list.json);
    if (length > (size_t)most)
        document_fail(document, list.loc, "there are %zu of '%s', and the limit is %d", length, list.key, most);
    return (int)length;
}

Entry entry_at(const Document *document, Entry list, int index) {
    json_t *value = json_array_get(list.json, index);
    return (Entry){value, list.key, place_or(document, value, list.loc)};
}

Entry entry_as_list(Document *document, Entry entry) {
    if (entry.json && !json_is_array(entry.json))
        entry.json = arena_adopt(document->arena, json_pack("[O]", entry.json), (GDestroyNotify)json_delete);
    return entry;
}

int64_t entry_number(Document *document, Entry entry, int64_t least, int64_t most, int64_t fallback) {
    if (!entry.json)
        return fallback;
    if (!json_is_integer(entry.json))
        document_fail(document, entry.loc, "expected a whole number for '%s'", entry.key);
    int64_t number = json_integer_value(entry.json);
    if (number < least || number > most)
        document_fail(document, entry.loc, "'%s' is %" PRId64 ", and must be from %" PRId64 " to %" PRId64, entry.key,
                      number, least, most);
    return number;
}

bool entry_flag(Document *document, Entry entry, bool fallback) {
    if (entry.json && !json_is_boolean(entry.json))
        document_fail(document, entry.loc, "expected true or false for '%s'", entry.key);
    return entry.json ? json_is_true(entry.json) : fallback;
}

const char *entry_text(Document *document, Entry entry) {
    if (!json_is_string(entry.json))
        document_fail(document, entry.loc, "expected text in quotes for '%s'", entry.key);
    return json_string_value(entry.json);
}

const char *entry_name(Document *document, Entry entry) {
    const char *name = entry_text(document, entry);
    size_t length = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
    if (length == 0 || length > LONGEST_PART_NAME || name[length] || g_ascii_isdigit(*name))
        document_fail(document, entry.loc,
                      "'%.80s' cannot be a name: use up to %d letters, digits and '_', and no digit first", name,
                      LONGEST_PART_NAME);
    document_place(document, name, entry.loc);
    return name;
}

/* ---- Names ---- */

static const char *name_at(const void *parts, size_t stride, int index) {
    return *(const char *const *)((const char *)parts + stride * index);
}

int find_named(const void *parts, size_t stride, int count, const char *name) {
    for (int i = 0; i < count; i++)
        if (g_str_equal(name_at(parts, stride, i), name))
            return i;
    return -1;
}

int document_find(Document *document, Loc loc, const char *noun, const void *parts, size_t stride, int count,
                  const char *name) {
    int index = find_named(parts, stride, count, name);
    if (index >= 0)
        return index;
    Suggestion near = {.wanted = name};
    for (int i = 0; i < count; i++)
        suggestion_offer(&near, name_at(parts, stride, i));
    document_fail(document, loc, "there is no %s '%s'%s", noun, name, suggestion_text(document->arena, &near));
}
