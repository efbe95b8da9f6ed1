#include "platform/child.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <span>

#include "base/text.hpp"
#include "platform/posix/descriptors.hpp"
#include "platform/posix/system.hpp"

namespace lazyplug::platform {
namespace {

// fstat gives shared memory no inode, so its first page holds a random number. The content follows.
size_t LabelSize() { return static_cast<size_t>(getpagesize()); }

char* MapShared(const Descriptor& memory, size_t size) {
  void* start = mmap(nullptr, LabelSize() + size, PROT_READ | PROT_WRITE, MAP_SHARED, memory.number(), 0);
  OrThrow(start == MAP_FAILED ? -1 : 0, "cannot map shared memory");
  return static_cast<char*>(start) + LabelSize();
}

void UnmapShared(char* content, size_t size) { munmap(content - LabelSize(), LabelSize() + size); }

uint64_t RandomNumber() {
  uint64_t number = 0;
  arc4random_buf(&number, sizeof number);
  return number;
}

Descriptor NamelessMemory() {
  const std::string name = base::Cat("/lazyplug", RandomNumber());  // within the limit of 31 bytes
  Descriptor memory(
      OrThrow(shm_open(name.c_str(), O_RDWR | O_CREAT | O_EXCL, 0600), "cannot make shared memory"));
  shm_unlink(name.c_str());
  return AboveStandardStreams(std::move(memory));
}

// macOS lets shared memory be sized only once. A file could be shortened under its readers.
size_t ContentSize(const Descriptor& memory) {
  struct stat status{};
  if (fstat(memory.number(), &status) != 0 || S_ISREG(status.st_mode) ||
      static_cast<size_t>(status.st_size) < LabelSize())
    throw std::system_error(EBADF, std::generic_category(), "this is no shared memory");
  return static_cast<size_t>(status.st_size) - LabelSize();
}

}  // namespace

// A program that another thread starts just now may inherit them. That does no harm, since Shut ends a socket
// whoever holds it.
int native::MakeSocketPair(int (&ends)[2]) {
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) return -1;
  for (const int end : ends) {
    const int on = 1;
    setsockopt(end, SOL_SOCKET, SO_NOSIGPIPE, &on, sizeof on);
    fcntl(end, F_SETFD, FD_CLOEXEC);
    fcntl(end, F_SETFL, O_NONBLOCK);  // sendmsg waits for room in spite of MSG_DONTWAIT
  }
  return 0;
}

ssize_t native::SendMessage(int socket, const msghdr& message) {
  const ssize_t count = sendmsg(socket, &message, 0);
  if (count < 0 && (errno == EMSGSIZE || errno == ENOBUFS)) errno = EAGAIN;  // no room yet for descriptors
  return count;
}

ssize_t native::ReceiveMessage(int socket, msghdr& message) {
  const ssize_t count = recvmsg(socket, &message, 0);
  if (count < 0 && (errno == EMSGSIZE || errno == EMFILE))
    throw std::system_error(EMFILE, std::generic_category(), "cannot receive a descriptor");
  cmsghdr* header = count > 0 ? CMSG_FIRSTHDR(&message) : nullptr;
  if (header == nullptr || header->cmsg_level != SOL_SOCKET || header->cmsg_type != SCM_RIGHTS) return count;
  header->cmsg_len = std::min(header->cmsg_len, message.msg_controllen);  // it counts those that did not fit
  for (const int number : DescriptorsIn(*header)) fcntl(number, F_SETFD, FD_CLOEXEC);
  return count;
}

SharedMemory::SharedMemory(size_t size) : descriptor_(NamelessMemory()), size_(size) {
  const size_t whole = LabelSize() + size;
  OrThrow(ftruncate(descriptor_.number(), static_cast<off_t>(whole)), "cannot size shared memory");
  data_ = MapShared(descriptor_, size);
  const uint64_t identity = RandomNumber();
  std::memcpy(data_ - LabelSize(), &identity, sizeof identity);
}

SharedMemory::SharedMemory(const Descriptor& received) : size_(ContentSize(received)) {
  data_ = MapShared(received, size_);
}

SharedMemory::~SharedMemory() { UnmapShared(data_, size_); }

uint64_t SharedMemory::IdentityOf(const Descriptor& memory) {
  ContentSize(memory);
  char* content = MapShared(memory, 0);
  uint64_t identity = 0;
  std::memcpy(&identity, content - LabelSize(), sizeof identity);
  UnmapShared(content, 0);
  return identity;
}

}  // namespace lazyplug::platform
