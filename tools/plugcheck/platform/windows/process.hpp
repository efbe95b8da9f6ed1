// What programs.cpp and child.cpp share.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "platform/child.hpp"
#include "platform/windows/wide.hpp"
#include "plugcheck/platform/programs.hpp"

namespace plugcheck::platform {

using lazyplug::platform::Descriptor;

inline HANDLE HandleOf(const Descriptor& owner) {
  return lazyplug::platform::windows::HandleOf(owner.number());
}

// Throws std::system_error if `made` is no handle.
Descriptor Own(HANDLE made);

// For handles that the next Process is to inherit.
inline SECURITY_ATTRIBUTES inheritable = {sizeof inheritable, nullptr, TRUE};

// It ends, with all that it has started, when this object or our own process goes.
class Process {
 public:
  struct Streams {
    HANDLE input, output, errors;
  };

  // `program` is a file, and is not searched for. Throws std::system_error.
  Process(const std::wstring& program, const std::vector<std::string>& command, const Streams& streams);

  // Whether it has ended by then.
  bool Wait(DWORD milliseconds) const;
  // Kills what is left.
  Ending Finish() const;

 private:
  Descriptor job_;
  std::optional<Descriptor> process_;
};

}  // namespace plugcheck::platform
