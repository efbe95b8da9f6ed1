// Windows' own API: its header, its UTF-16 text and paths, its errors and its handles.
#pragma once

#include <windows.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <system_error>

#undef ReplaceFile
#undef interface

namespace lazyplug::platform::windows {

std::wstring Wide(std::string_view utf8);
std::string Narrow(std::wstring_view utf16);

// Absolute, and behind \\?\ if it is too long to do without.
std::wstring SystemPath(std::string_view path);
// Back to text, with `/` and without \\?\.
std::string PlainPath(std::wstring_view path);

// The common errors are those of errno, and read as they do elsewhere.
std::error_code ErrorOf(DWORD number);
inline std::error_code LastError() { return ErrorOf(GetLastError()); }

// For what makes a handle or a view.
inline void* OrThrow(void* made, const char* what) {
  if (made == nullptr || made == INVALID_HANDLE_VALUE) throw std::system_error(LastError(), what);
  return made;
}

// Renames `from`, even if `to` is open, or is a DLL that is loaded. Such a one stays as TO.NUMBER.old.
std::error_code MoveOver(const std::wstring& from, const std::wstring& to);

// For the functions that fill a buffer, and return more than they filled if it is too short. Empty if `fill`
// fails.
template <class Fill>
std::wstring Filled(const Fill& fill) {
  for (std::wstring text(MAX_PATH, L'\0');;) {
    const size_t size = fill(text.data(), static_cast<DWORD>(text.size()));
    if (size < text.size()) return text.substr(0, size);
    text.resize(2 * size);
  }
}

// Of the program, if `module` is null.
inline std::wstring FileOfModule(HMODULE module) {
  return Filled([&](wchar_t* into, DWORD size) { return GetModuleFileNameW(module, into, size); });
}

// Only 32 bits of a handle count. No handle is -1.
inline int NumberOf(HANDLE handle) { return handle == nullptr ? -1 : HandleToLong(handle); }
inline HANDLE HandleOf(int number) { return LongToHandle(number); }

}  // namespace lazyplug::platform::windows
