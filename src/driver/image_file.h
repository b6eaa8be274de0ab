/* image_file.h: what `weir build` writes for a machine. docs/tta.md gives the layout. */
#ifndef WEIR_DRIVER_IMAGE_FILE_H
#define WEIR_DRIVER_IMAGE_FILE_H

#include "tta/image.h"

void image_file_append(GString *bytes, const Image *image);

#endif
