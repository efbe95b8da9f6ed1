#include "platform/windows/wide.hpp"

#include <algorithm>
#include <atomic>

#include "base/text.hpp"

namespace lazyplug::platform::windows {
namespace {

constexpr std::wstring_view kLong = LR"(\\?\)", kLongShare = LR"(\\?\UNC\)", kDevice = LR"(\\.\)";

// std::system_category words its messages in the program's code page.
class ErrorCategory final : public std::error_category {
 public:
  const char* name() const noexcept override { return "windows"; }
  std::string message(int number) const override {
    wchar_t buffer[512];
    constexpr DWORD kFlags =
        FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK;
    const std::wstring_view text(
        buffer, FormatMessageW(kFlags, nullptr, number, 0, buffer, std::size(buffer), nullptr));
    return base::Cat(Narrow(text.substr(0, text.find_last_not_of(L". ") + 1)), " (error ", number, ")");
  }
};

}  // namespace

std::wstring Wide(std::string_view utf8) {
  std::wstring text(utf8.size(), L'\0');
  const int size = static_cast<int>(utf8.size());
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage)
  text.resize(MultiByteToWideChar(CP_UTF8, 0, utf8.data(), size, text.data(), size));
  return text;
}

std::string Narrow(std::wstring_view utf16) {
  std::string text(3 * utf16.size(), '\0');
  const int size = static_cast<int>(utf16.size());
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage)
  text.resize(WideCharToMultiByte(CP_UTF8, 0, utf16.data(), size, text.data(), 3 * size, nullptr, nullptr));
  return text;
}

std::wstring SystemPath(std::string_view path) {
  constexpr size_t kLongestPlain = MAX_PATH - 13;  // a folder's limit, which leaves room for a short name
  const std::wstring given = Wide(path);
  std::wstring full =
      Filled([&](wchar_t* into, DWORD size) { return GetFullPathNameW(given.c_str(), size, into, nullptr); });
  if (full.size() <= kLongestPlain || full.starts_with(kLong) || full.starts_with(kDevice)) return full;
  return full.starts_with(LR"(\\)") ? full.replace(0, 2, kLongShare) : full.insert(0, kLong);
}

std::string PlainPath(std::wstring_view path) {
  std::string text = Narrow(path);
  if (path.starts_with(kLongShare)) {
    text.replace(0, kLongShare.size(), "//");
  } else if (path.starts_with(kLong) && path.substr(kLong.size()).find(L':') == 1) {
    text.erase(0, kLong.size());
  }
  std::ranges::replace(text, '\\', '/');
  return text;
}

std::error_code ErrorOf(DWORD number) {
  using enum std::errc;
  constexpr std::pair<DWORD, std::errc> kCommon[] = {{ERROR_FILE_NOT_FOUND, no_such_file_or_directory},
                                                     {ERROR_PATH_NOT_FOUND, no_such_file_or_directory},
                                                     {ERROR_INVALID_DRIVE, no_such_file_or_directory},
                                                     {ERROR_INVALID_NAME, no_such_file_or_directory},
                                                     {ERROR_DIRECTORY, not_a_directory},
                                                     {ERROR_ACCESS_DENIED, permission_denied},
                                                     {ERROR_FILE_EXISTS, file_exists},
                                                     {ERROR_DISK_FULL, no_space_on_device},
                                                     {ERROR_TOO_MANY_OPEN_FILES, too_many_files_open},
                                                     {ERROR_NOT_ENOUGH_MEMORY, not_enough_memory},
                                                     {ERROR_OUTOFMEMORY, not_enough_memory},
                                                     {ERROR_COMMITMENT_LIMIT, not_enough_memory},
                                                     {ERROR_NO_SYSTEM_RESOURCES, not_enough_memory}};
  for (const auto& [own, common] : kCommon) {
    if (own == number) return std::make_error_code(common);
  }
  static const auto& category = *new ErrorCategory;
  return {static_cast<int>(number), category};
}

std::error_code MoveOver(const std::wstring& from, const std::wstring& to) {
  if (MoveFileExW(from.c_str(), to.c_str(), MOVEFILE_REPLACE_EXISTING)) return {};
  const std::error_code refusal = LastError();
  static std::atomic<uint32_t> count{0};
  const std::wstring aside =
      SystemPath(base::Cat(PlainPath(to), ".", GetCurrentProcessId(), "-", ++count, ".old"));
  const bool replaceable =
      (GetFileAttributesW(to.c_str()) & (FILE_ATTRIBUTE_DIRECTORY | FILE_ATTRIBUTE_READONLY)) == 0;
  if (!replaceable || !MoveFileExW(to.c_str(), aside.c_str(), 0)) return refusal;
  if (!MoveFileExW(from.c_str(), to.c_str(), 0)) return MoveFileExW(aside.c_str(), to.c_str(), 0), refusal;
  DeleteFileW(aside.c_str());
  return {};
}

}  // namespace lazyplug::platform::windows
