/* xml.c: reads XML through libxml2, which is loaded at the first call. */
#include "machine/xml.h"

#include <string.h>

const xmlNode *xml_parse(Document *document) {
    const Source *source = document->source;
    if (strstr(source->text, "<!DOCTYPE"))
        document_fail(document, document_loc(document, NULL), "a DOCTYPE is not supported, and no .adf file needs one");
    xmlParserCtxt *parser = arena_adopt(document->arena, xmlNewParserCtxt(), (GDestroyNotify)xmlFreeParserCtxt);
    xmlDoc *tree = xmlCtxtReadMemory(parser, source->text, (int)strlen(source->text), NULL, "UTF-8",
                                     XML_PARSE_NONET | XML_PARSE_IGNORE_ENC | XML_PARSE_BIG_LINES | XML_PARSE_NOERROR |
                                         XML_PARSE_NOWARNING);
    if (tree)
        return xml_next(((xmlDoc *)arena_adopt(document->arena, tree, (GDestroyNotify)xmlFreeDoc))->children, NULL);
    const xmlError *error = xmlCtxtGetLastError(parser);
    if (!error || !error->message)
        document_fail(document, document_loc(document, NULL), "this is not valid XML");
    document_fail(document, (Loc){source, MAX(error->line, 1), MAX(error->int2, 1)}, "this is not valid XML: %.*s",
                  (int)strcspn(error->message, "\n"), error->message);
}

Loc xml_loc(const Document *document, const xmlNode *element) {
    return (Loc){document->source, (int)MAX(xmlGetLineNo(element), 1), 1};
}

const xmlNode *xml_next(const xmlNode *node, const char *tag) {
    while (node && (node->type != XML_ELEMENT_NODE || (tag && !g_str_equal(node->name, tag))))
        node = node->next;
    return node;
}

const xmlNode *xml_child(const xmlNode *parent, const char *tag) {
    return parent ? xml_next(parent->children, tag) : NULL;
}

const xmlNode *xml_required(Document *document, const xmlNode *parent, const char *tag) {
    const xmlNode *child = xml_child(parent, tag);
    if (!child)
        document_fail(document, xml_loc(document, parent), "<%s> has no <%s>", parent->name, tag);
    return child;
}

static const char *text_from(Document *document, const xmlNode *node) {
    GString *text = arena_string(document->arena);
    for (; node; node = node->next)
        if (node->type == XML_TEXT_NODE || node->type == XML_CDATA_SECTION_NODE)
            g_string_append(text, (const char *)node->content);
    return g_strstrip(text->str);
}

const char *xml_text(Document *document, const xmlNode *element) {
    return element ? text_from(document, element->children) : "";
}

const char *xml_name(Document *document, const xmlNode *element) {
    for (const xmlAttr *attribute = element->properties; attribute; attribute = attribute->next)
        if (g_str_equal(attribute->name, "name") && attribute->children)
            return (const char *)attribute->children->content;
    document_fail(document, xml_loc(document, element), "<%s> has no name", element->name);
}

const xmlNode *xml_find(Document *document, const xmlNode *parent, const char *tag, const char *name) {
    EACH_CHILD(child, parent, tag)
        if (g_str_equal(xml_name(document, child), name))
            return child;
    return NULL;
}

const xmlNode *xml_named(Document *document, const xmlNode *parent, const char *tag, const char *name,
                         const xmlNode *user) {
    const xmlNode *child = xml_find(document, parent, tag, name);
    if (child)
        return child;
    document_fail(document, xml_loc(document, user), "there is no <%s> named '%s'", tag, name);
}

int64_t xml_number(Document *document, const xmlNode *parent, const char *tag) {
    const xmlNode *child = xml_required(document, parent, tag);
    const char *text = xml_text(document, child);
    guint64 number;
    if (!g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT64, &number, NULL))
        document_fail(document, xml_loc(document, child), "expected a whole number in <%s>, and found '%.40s'", tag,
                      text);
    return (int64_t)MIN(number, (guint64)1 << 40);
}

json_t *xml_put(Document *document, const xmlNode *element, json_t *container, const char *key, json_t *value) {
    if (!json_is_boolean(value))
        document_place(document, value, xml_loc(document, element));
    if (key)
        json_object_set_new(container, key, value);
    else
        json_array_append_new(container, value);
    return value;
}
