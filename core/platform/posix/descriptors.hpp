// For the code that makes sockets and shared memory.
#pragma once

#include <fcntl.h>
#include <sys/socket.h>

#include <cerrno>
#include <span>
#include <system_error>

#include "platform/child.hpp"

namespace lazyplug::platform {

inline constexpr int kParentsSocket = 3;

inline int OrThrow(int result, const char* what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
  return result;
}

// A host that has closed its standard streams must not find its sockets under their numbers.
inline Descriptor AboveStandardStreams(Descriptor given) {
  if (given.number() > kParentsSocket) return given;
  return Descriptor(
      OrThrow(fcntl(given.number(), F_DUPFD_CLOEXEC, kParentsSocket + 1), "cannot make a descriptor"));
}

inline std::span<const int> DescriptorsIn(const cmsghdr& rights) {
  return {reinterpret_cast<const int*>(CMSG_DATA(&rights)), (rights.cmsg_len - CMSG_LEN(0)) / sizeof(int)};
}

}  // namespace lazyplug::platform
