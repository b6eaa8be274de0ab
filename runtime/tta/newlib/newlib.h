/* newlib.h: the choices that newlib's `configure` would write down. */
#ifndef __NEWLIB_H__
#define __NEWLIB_H__ 1

#define __NEWLIB__ 3
#define _WANT_IO_C99_FORMATS 1
#define _WANT_IO_LONG_LONG 1
#define _REENT_GLOBAL_ATEXIT 1
#define _MB_LEN_MAX 1
#define _HAVE_LONG_DOUBLE 1
#define _LDBL_EQ_DBL 1
#define _WIDE_ORIENT 1

#ifdef _COMPILING_NEWLIB
#define __SINGLE_THREAD__ 1
#define _IEEE_LIBM 1 /* libm leaves errno alone */
#define _LITE_EXIT 1
#define HAVE_RENAME 1
#define HAVE_MMAP 0
#define INTERNAL_NEWLIB 1
#define NO_EXEC 1
#define SMALL_MEMORY 1
#endif

#endif
