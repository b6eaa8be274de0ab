/* xml.h: checked ways to read XML, and to build JSON whose values have the places of the elements that they are for. */
#ifndef WEIR_MACHINE_XML_H
#define WEIR_MACHINE_XML_H

#include "machine/document.h"

#include <libxml/parser.h>

/* The root of the source. Nothing is fetched, and no entity is expanded. */
const xmlNode *xml_parse(Document *document);
Loc xml_loc(const Document *document, const xmlNode *element);

/* The first element named `tag`, or any if that is NULL, from `node` on. NULL if there is none. */
const xmlNode *xml_next(const xmlNode *node, const char *tag);
/* `parent` may be NULL. */
const xmlNode *xml_child(const xmlNode *parent, const char *tag);
const xmlNode *xml_required(Document *document, const xmlNode *parent, const char *tag);
#define EACH_CHILD(child, parent, tag)                                                                                 \
    for (const xmlNode *child = xml_child(parent, tag); child; child = xml_next(child->next, tag))

/* Without space at its ends. It is empty for NULL. */
const char *xml_text(Document *document, const xmlNode *element);
/* Its attribute "name". */
const char *xml_name(Document *document, const xmlNode *element);
/* The child of `parent` with that tag and that attribute "name", or NULL. */
const xmlNode *xml_find(Document *document, const xmlNode *parent, const char *tag, const char *name);
/* The same, but it fails at `user` if there is none. */
const xmlNode *xml_named(Document *document, const xmlNode *parent, const char *tag, const char *name,
                         const xmlNode *user);
/* The text of a child that must be there, as a number that is not negative. Huge ones are cut down to 2^40. */
int64_t xml_number(Document *document, const xmlNode *parent, const char *tag);

/* Gives `value` to an object, or to a list if `key` is NULL, with the place of `element`. Returns `value`. */
json_t *xml_put(Document *document, const xmlNode *element, json_t *container, const char *key, json_t *value);

#endif
