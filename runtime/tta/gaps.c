/* gaps.c: functions that newlib calls, but leaves to each system. */
#include <errno.h>
#include <malloc.h>
#include <wchar.h>

int posix_memalign(void **block, size_t alignment, size_t size) {
    if (alignment < sizeof(void *) || alignment & (alignment - 1))
        return EINVAL;
    void *memory = memalign(alignment, size);
    if (!memory)
        return ENOMEM;
    *block = memory;
    return 0;
}

/* Wide characters are Unicode already. */
wint_t _jp2uc_l(wint_t character, struct __locale_t *locale) {
    (void)locale;
    return character;
}

wint_t _uc2jp_l(wint_t character, struct __locale_t *locale) {
    return _jp2uc_l(character, locale);
}
