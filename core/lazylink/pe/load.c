// The hook by which Windows' delay loading lets a program find each DLL and each function itself.
// clang-format off
#include <windows.h>
#include <delayimp.h>
// clang-format on
#include <errno.h>
#include <lazyplug/lazy_link.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

#include "record.h"

enum { kLongestPath = 32768, kLongestText = 512 };

LAZYPLUG_LISTED(".rdata$lazyplug_a") static const LinkedLazily* const first_record = NULL;
LAZYPLUG_LISTED(".rdata$lazyplug_z") static const LinkedLazily* const last_record = NULL;

// The next after `*index`, or NULL. The linker may leave zeros between them.
static const LinkedLazily* NextRecord(size_t* index) {
  const LinkedLazily* const* volatile records = &first_record;  // the compiler takes it for a single one
  while ((uintptr_t)&records[++*index] < (uintptr_t)&last_record) {
    if (records[*index] != NULL) return records[*index];
  }
  return NULL;
}

static HMODULE OwnModule(void) {
  HMODULE own = NULL;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                     (LPCWSTR)&first_record, &own);
  return own;
}

// False if there is no such file beside `module`.
static bool LoadBeside(HMODULE module, const wchar_t* name, HMODULE* loaded) {
  wchar_t* path = (wchar_t*)HeapAlloc(GetProcessHeap(), 0, (kLongestPath + MAX_PATH) * sizeof(wchar_t));
  wchar_t* slash =
      path != NULL && GetModuleFileNameW(module, path, kLongestPath) ? wcsrchr(path, L'\\') : NULL;
  if (slash != NULL) wmemcpy(slash + 1, name, wcslen(name) + 1);
  const bool exists = slash != NULL && GetFileAttributesW(path) != INVALID_FILE_ATTRIBUTES;
  if (exists)
    *loaded = LoadLibraryExW(path, NULL, LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
  const DWORD error = GetLastError();
  HeapFree(GetProcessHeap(), 0, path);
  SetLastError(error);
  return exists;
}

// A program searches as if it had linked the DLL. A DLL searches as a host does for a plugin's: beside
// itself, and never in the current folder.
static HMODULE Search(const wchar_t* name) {
  const HMODULE own = OwnModule();
  if (own == GetModuleHandleW(NULL)) return LoadLibraryW(name);
  HMODULE loaded = NULL;
  if (GetModuleHandleW(name) == NULL && LoadBeside(own, name, &loaded)) return loaded;
  return LoadLibraryExW(name, NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
}

// Sets `error` if it fails. The caller's errno and last error stay as they are.
static HMODULE Load(const char* dll, DWORD* error) {
  const DWORD last_error = GetLastError();
  const int last_errno = errno;
  wchar_t name[MAX_PATH] = {0};
  MultiByteToWideChar(CP_UTF8, 0, dll, -1, name, MAX_PATH - 1);
  const DWORD mode = GetThreadErrorMode();
  SetThreadErrorMode(mode | SEM_FAILCRITICALERRORS | SEM_NOOPENFILEERRORBOX, NULL);  // no dialog box
  const HMODULE loaded = Search(name);
  *error = GetLastError();
  SetThreadErrorMode(mode, NULL);
  errno = last_errno;
  SetLastError(last_error);
  return loaded;
}

static const char* CauseOf(DWORD error) {
  switch (error) {
    case ERROR_MOD_NOT_FOUND:
      return "it, or a DLL that it needs, was not found";
    case ERROR_PROC_NOT_FOUND:
      return "a DLL that it needs lacks a function";
    case ERROR_DLL_INIT_FAILED:
      return "it failed to start";
    default:
      return "it is damaged, is for another machine, or cannot be read";
  }
}

static void Fail(const DelayLoadInfo* call, const char* cause) {
  wchar_t wide[kLongestText] = {0};
  char program[3 * kLongestText] = {0};
  GetModuleFileNameW(NULL, wide, kLongestText - 1);
  WideCharToMultiByte(CP_UTF8, 0, wide, -1, program, sizeof program, NULL, NULL);
  fflush(stdout);
  fprintf(stderr, "%s: cannot call %s in %s: %s; install the library, or a version that fits\n", program,
          call->dlp.fImportByName ? call->dlp.szProcName : "a function", call->szDll, cause);
  fflush(stderr);
  TerminateProcess(GetCurrentProcess(), 127);  // as on Linux; ExitProcess would run every DLL's destructors
}

static bool IsOurs(const char* dll) {
  size_t index = 0;
  for (const LinkedLazily* record = NULL; (record = NextRecord(&index)) != NULL;) {
    if (_stricmp(record->dll, dll) == 0) return true;
  }
  return false;
}

// NULL leaves a step to the system.
static FARPROC WINAPI OnFirstCall(unsigned step, DelayLoadInfo* call) {
  if (step == dliNotePreLoadLibrary && IsOurs(call->szDll)) {
    DWORD error = 0;
    const HMODULE loaded = Load(call->szDll, &error);
    if (loaded == NULL) Fail(call, CauseOf(error));
    return (FARPROC)loaded;
  }
  if (step == dliNotePreGetProcAddress && IsOurs(call->szDll)) {
    const FARPROC found =
        GetProcAddress(call->hmodCur, call->dlp.fImportByName ? call->dlp.szProcName
                                                              : MAKEINTRESOURCEA(call->dlp.dwOrdinal));
    if (found == NULL) Fail(call, "the installed version lacks that function");
    return found;
  }
  return NULL;
}

#ifdef _MSC_VER
const PfnDliHook __pfnDliNotifyHook2 = OnFirstCall;
#else
PfnDliHook __pfnDliNotifyHook2 = OnFirstCall;
#endif

int lazyplug_try_load(const char* library) {
  bool is_linked = false;
  size_t index = 0;
  for (const LinkedLazily* record = NULL; library != NULL && (record = NextRecord(&index)) != NULL;) {
    if (strcmp(record->item, library) != 0) continue;
    DWORD error = 0;
    if (Load(record->dll, &error) == NULL) return 0;
    is_linked = true;
  }
  return is_linked;
}
