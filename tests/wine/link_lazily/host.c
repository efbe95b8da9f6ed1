#include <stdio.h>
#include <windows.h>

int wmain(int count, wchar_t** arguments) {
  const HMODULE plugin = LoadLibraryW(arguments[count - 1]);
  if (plugin == NULL) return 1;
  printf("%d\n", ((int (*)(void))(void (*)(void))GetProcAddress(plugin, "Answer"))());
  return 0;
}
