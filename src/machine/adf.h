/* adf.h: what the two halves of the translation of OpenASIP's architecture definition files share. */
#ifndef WEIR_MACHINE_ADF_H
#define WEIR_MACHINE_ADF_H

#include "machine/reader.h"
#include "machine/xml.h"

typedef struct {
    Document *document;
    const xmlNode *root, *control;
    json_t *machine;
    GHashTable *address_bits; /* from each <address-space> that loads and stores reach, to its narrowest port's width */
} Adf;

typedef enum { PORT_UNCONNECTED, PORT_INPUT, PORT_OUTPUT } PortDirection;

/* ---- adf.c ---- */

noreturn void adf_refuse(const Adf *adf, const xmlNode *element, const char *feature);
void adf_note(const Adf *adf, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* A name of OpenASIP's, as one of weir's. */
json_t *adf_name(const char *name);
/* Appends an object with the element's name to the list at `key`. */
json_t *adf_add_part(const Adf *adf, const xmlNode *element, json_t *parent, const char *key);
void adf_put_number(const Adf *adf, const xmlNode *element, json_t *object, const char *key, int64_t number);
/* Its <width>. Wider than a word is as good as a word. */
int adf_bits(const Adf *adf, const xmlNode *element);
/* Of the port's one socket. */
PortDirection adf_direction(const Adf *adf, const xmlNode *port);

/* ---- adf_units.c ---- */

/* `tag` is that of its operations. */
void adf_add_unit(const Adf *adf, const xmlNode *element, const char *tag);

#endif
