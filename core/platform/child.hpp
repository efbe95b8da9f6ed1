// Another process of ours, and the means to talk to it: sockets, and shared memory.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace lazyplug::platform {

// Owns one of the system's descriptors, or handles. Whatever here makes one throws std::system_error if it
// cannot.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  ~Descriptor();
  int number() const { return number_; }

 private:
  int number_;
};

// One end of a stream of bytes that can carry descriptors. Only Wait blocks for more than a moment.
class Socket {
 public:
  static constexpr size_t kMostDescriptors = 32;          // in one Send
  static constexpr size_t kEnoughRoom = size_t{8} << 10;  // for Receive, whatever was sent

  explicit Socket(Descriptor end) : end_(std::move(end)) {}
  static std::pair<Socket, Socket> Pair();
  const Descriptor& descriptor() const { return end_; }
  // Says that the other end is in the same process as that of `first`, which a Child was started with.
  void LeadsWhere(const Socket& first) { child_ = first.child_; }

  // Both return the bytes moved, which may be none; nothing once the other end has gone.
  std::optional<size_t> Send(std::string_view bytes, std::span<const Descriptor* const> attached) const;
  std::optional<size_t> Receive(std::span<char> into, std::vector<Descriptor>& attached) const;

  enum Direction : uint8_t { kToReceive, kToSend };
  // False if the time ran out, or a signal came. With no `limit` it waits for ever.
  bool Wait(Direction direction, std::optional<std::chrono::milliseconds> limit) const;
  // After the child's Finish, it wakes every thread that waits here, even if a third process has the other
  // end.
  void Shut() const;

 private:
  friend class Child;
  Descriptor end_;
  // On Windows, the parent moves the descriptors of both sides, so it needs the child's process.
  std::shared_ptr<std::optional<Descriptor>> child_;
};

// Memory that two processes map. Neither can shorten it, so reading it never faults.
class SharedMemory {
 public:
  explicit SharedMemory(size_t size);
  // What the other process has made. It keeps no descriptor, and throws if that is not such memory.
  explicit SharedMemory(const Descriptor& received);
  SharedMemory(const SharedMemory&) = delete;
  ~SharedMemory();

  // The same in both processes, for as long as either maps it.
  static uint64_t IdentityOf(const Descriptor& memory);

  const Descriptor& descriptor() const { return descriptor_; }
  char* data() const { return data_; }
  size_t size() const { return size_; }

 private:
  Descriptor descriptor_;
  char* data_ = nullptr;
  size_t size_ = 0;
};

// It is in a process group of its own, so the terminal's Ctrl-C does not reach it, and has no standard input.
class Child {
 public:
  // The program gets `socket` from AdoptParent.
  Child(const std::string& program, const std::string& label, const Socket& socket);

  bool HasEnded() const;
  // Kills it and its group, and waits. Returns how it had ended: "was killed by SIGSEGV (Segmentation
  // fault)". Once.
  std::string Finish() const;

 private:
  int id_ = 0;
  std::optional<Descriptor> process_, job_;  // on Windows
};

// For that program, at its start. It lets go of all else that it has inherited. Nothing if no Child started
// it.
std::optional<Socket> AdoptParent();
// It changes when the parent dies.
uint64_t ParentId();

}  // namespace lazyplug::platform
