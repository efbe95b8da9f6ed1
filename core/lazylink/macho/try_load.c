// On macOS the libraries have loaded before the program runs, so only the name can be wrong.
#include <lazyplug/lazy_link.h>
#include <string.h>

extern const char* first_item[] __asm__("section$start$__DATA$__lazyplug_link");
extern const char* past_items[] __asm__("section$end$__DATA$__lazyplug_link");

__attribute__((visibility("hidden"))) int lazyplug_try_load(const char* library) {
  for (const char** item = first_item; library != NULL && item != past_items; ++item) {
    if (*item != NULL && strcmp(*item, library) == 0) return 1;
  }
  return 0;
}
