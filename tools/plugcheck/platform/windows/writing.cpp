#include "plugcheck/platform/writing.hpp"

#include <fcntl.h>
#include <io.h>

#include <atomic>
#include <cerrno>

#include "platform/child.hpp"
#include "platform/windows/wide.hpp"

namespace plugcheck::platform {
namespace {

using lazyplug::platform::windows::LastError;
using lazyplug::platform::windows::SystemPath;

void RequireDone(BOOL succeeded) {
  if (!succeeded) throw std::system_error(LastError());
}

Renaming RenamingOf(BOOL succeeded) {
  if (succeeded) return Renaming::kDone;
  const DWORD error = ::GetLastError();
  RequireDone(error == ERROR_FILE_NOT_FOUND || error == ERROR_FILE_EXISTS || error == ERROR_ALREADY_EXISTS);
  return Renaming::kUnexpected;
}

std::atomic<bool> interrupted = false;

// It runs on a thread of its own. When the window is closed, the process ends as soon as it returns.
BOOL WINAPI NoteInterruption(DWORD event) {
  interrupted = true;
  if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) ::Sleep(INFINITE);
  return TRUE;
}

}  // namespace

// A new file has the access list of its folder, private or not.
OutputFile::OutputFile(const std::string& path, Mode mode) : path_(path), stream_(nullptr, std::fclose) {
  const HANDLE file = ::CreateFileW(SystemPath(path).c_str(), GENERIC_WRITE, FILE_SHARE_READ, nullptr,
                                    mode == Mode::kExisting ? OPEN_EXISTING : CREATE_NEW, 0, nullptr);
  RequireDone(file != INVALID_HANDLE_VALUE);
  stream_.reset(::_fdopen(::_open_osfhandle(reinterpret_cast<std::intptr_t>(file), _O_WRONLY), "wb"));
  if (!stream_) throw std::system_error(errno, std::generic_category());
}

// The exchange itself hands on the access list, the attributes and the named streams.
bool OutputFile::Imitate(const std::string& file) {
  const HANDLE old = ::CreateFileW(SystemPath(file).c_str(), 0, 0, nullptr, OPEN_EXISTING, 0, nullptr);
  const lazyplug::platform::Descriptor closed(lazyplug::platform::windows::NumberOf(old));
  BY_HANDLE_FILE_INFORMATION status{};
  ::GetFileInformationByHandle(old, &status);
  if ((status.dwFileAttributes & FILE_ATTRIBUTE_READONLY) != 0)
    throw std::system_error(std::make_error_code(std::errc::permission_denied));
  return status.nNumberOfLinks <= 1;
}

void OutputFile::MakePrivate() {}

void OutputFile::Fill(std::string_view bytes, bool sync) {
  const auto file = reinterpret_cast<HANDLE>(::_get_osfhandle(::_fileno(stream_.get())));
  DWORD count = 0;
  RequireDone(::WriteFile(file, bytes.data(), bytes.size(), &count, nullptr) && ::SetEndOfFile(file) &&
              (!sync || ::FlushFileBuffers(file)));
  stream_.reset();
}

Renaming Exchange(std::string& spare, const std::string& file) {
  const std::string aside = spare + "~";
  const BOOL done = ::ReplaceFileW(SystemPath(file).c_str(), SystemPath(spare).c_str(),
                                   SystemPath(aside).c_str(), 0, nullptr, nullptr);
  const DWORD error = ::GetLastError();
  if (done) spare = aside;
  if (!done && error == ERROR_UNABLE_TO_MOVE_REPLACEMENT_2) Rename(aside, file);  // it stopped half way
  ::SetLastError(error);
  return RenamingOf(done);
}

Renaming RenameUnlessTaken(const std::string& from, const std::string& to) {
  return RenamingOf(::MoveFileExW(SystemPath(from).c_str(), SystemPath(to).c_str(), 0));
}

void Rename(const std::string& from, const std::string& to) {
  if (const std::error_code error = lazyplug::platform::windows::MoveOver(SystemPath(from), SystemPath(to)))
    throw std::system_error(error);
}

bool MakeFolder(const std::string& path) {
  if (::CreateDirectoryW(SystemPath(path).c_str(), nullptr)) return true;
  RequireDone(::GetLastError() == ERROR_ALREADY_EXISTS);
  return false;
}

std::error_code RemoveFile(const std::string& path) {
  return ::DeleteFileW(SystemPath(path).c_str()) ? std::error_code() : LastError();
}

std::error_code RemoveEmptyFolder(const std::string& path) {
  return ::RemoveDirectoryW(SystemPath(path).c_str()) ? std::error_code() : LastError();
}

struct HeldSignals::State {};

HeldSignals::HeldSignals() { ::SetConsoleCtrlHandler(NoteInterruption, TRUE); }

HeldSignals::~HeldSignals() {
  if (!interrupted) ::SetConsoleCtrlHandler(NoteInterruption, FALSE);  // which waits for a running handler
  if (interrupted) ::ExitProcess(STATUS_CONTROL_C_EXIT);
}

bool HeldSignals::OneCame() const { return interrupted; }

}  // namespace plugcheck::platform
