#include "platform/file.hpp"

#include "base/text.hpp"

namespace lazyplug::platform {

bool IsShortage(std::error_code error) {
  using enum std::errc;
  return error == too_many_files_open || error == too_many_files_open_in_system || error == not_enough_memory;
}

bool File::missing() const {
  return error_ == std::errc::no_such_file_or_directory || error_ == std::errc::not_a_directory;
}

std::string File::WhyNot() const {
  if (error_) return error_.message();
  using enum FileStatus::Kind;
  const char* kind = status_.kind == kDirectory ? "directory" : status_.kind == kFifo ? "FIFO" : "device";
  return base::Cat("it is a ", kind, ", not a regular file");
}

}  // namespace lazyplug::platform
