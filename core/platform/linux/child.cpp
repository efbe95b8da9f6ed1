#include "platform/child.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "platform/posix/descriptors.hpp"
#include "platform/posix/system.hpp"

namespace lazyplug::platform {
namespace {

constexpr int kSeals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL;

char* MapShared(const Descriptor& memory, size_t size) {
  void* data = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, memory.number(), 0);
  OrThrow(data == MAP_FAILED ? -1 : 0, "cannot map shared memory");
  return static_cast<char*>(data);
}

}  // namespace

int native::MakeSocketPair(int (&ends)[2]) {
  return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends);
}

ssize_t native::SendMessage(int socket, const msghdr& message) {
  return sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
}

ssize_t native::ReceiveMessage(int socket, msghdr& message) {
  return recvmsg(socket, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
}

SharedMemory::SharedMemory(size_t size)
    : descriptor_(AboveStandardStreams(Descriptor(
          OrThrow(memfd_create("lazyplug", MFD_CLOEXEC | MFD_ALLOW_SEALING), "cannot make shared memory")))),
      size_(size) {
  OrThrow(ftruncate(descriptor_.number(), static_cast<off_t>(size)), "cannot size shared memory");
  OrThrow(fcntl(descriptor_.number(), F_ADD_SEALS, kSeals), "cannot seal shared memory");
  data_ = MapShared(descriptor_, size);
}

SharedMemory::SharedMemory(const Descriptor& received) {
  struct stat status{};
  if (fcntl(received.number(), F_GET_SEALS) != kSeals || fstat(received.number(), &status) != 0)
    throw std::system_error(EBADF, std::generic_category(), "this is no shared memory");
  size_ = static_cast<size_t>(status.st_size);
  data_ = MapShared(received, size_);
}

SharedMemory::~SharedMemory() { munmap(data_, size_); }

uint64_t SharedMemory::IdentityOf(const Descriptor& memory) {
  struct stat status{};
  OrThrow(fstat(memory.number(), &status), "this is no shared memory");
  return status.st_ino;
}

}  // namespace lazyplug::platform
