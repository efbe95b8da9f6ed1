// A Socket is a named pipe of messages: each has a count of handles, their numbers, and some of the bytes.
// The numbers are always the child's, so a child that has gone wrong cannot make its parent close a handle.
#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>

#include "base/text.hpp"
#include "platform/child.hpp"
#include "platform/windows/wide.hpp"

namespace lazyplug::platform {
namespace {

using windows::HandleOf;
using windows::NumberOf;
using windows::OrThrow;

using PipeMessage = std::array<char, (1 + Socket::kMostDescriptors) * sizeof(int) + Socket::kEnoughRoom>;

// One read or write of a pipe.
class Transfer {
 public:
  Transfer(const Descriptor& pipe, HANDLE child)
      : pipe_(HandleOf(pipe.number())),
        child_(child),
        event_(NumberOf(OrThrow(CreateEventW(nullptr, TRUE, FALSE, nullptr), "cannot make an event"))) {
    state_.hEvent = HandleOf(event_.number());
  }

  // Both return the system's error; ERROR_OPERATION_ABORTED if the time ran out with nothing moved.
  DWORD Read(std::span<char> into, DWORD limit_ms) {
    return Finish(ReadFile(pipe_, into.data(), into.size(), nullptr, &state_), limit_ms);
  }
  DWORD Write(std::string_view bytes, DWORD limit_ms) {
    return Finish(WriteFile(pipe_, bytes.data(), bytes.size(), nullptr, &state_), limit_ms);
  }
  size_t moved() const { return moved_; }

 private:
  // The child's end may outlive it, in a process that another thread has started meanwhile.
  DWORD Finish(BOOL done, DWORD limit_ms) {
    if (const DWORD error = GetLastError(); !done && error != ERROR_IO_PENDING) return error;
    const HANDLE awaited[] = {state_.hEvent, child_};
    const DWORD first =
        done ? WAIT_OBJECT_0 : WaitForMultipleObjects(child_ != nullptr ? 2 : 1, awaited, FALSE, limit_ms);
    if (first != WAIT_OBJECT_0) CancelIoEx(pipe_, &state_);
    if (GetOverlappedResult(pipe_, &state_, &moved_, TRUE)) return ERROR_SUCCESS;
    return first == WAIT_OBJECT_0 + 1 ? ERROR_BROKEN_PIPE : GetLastError();
  }

  HANDLE pipe_, child_;
  Descriptor event_;
  OVERLAPPED state_{};
  DWORD moved_ = 0;
};

// Null in the child itself.
HANDLE ProcessIn(const std::shared_ptr<std::optional<Descriptor>>& child) {
  return child && *child ? HandleOf((*child)->number()) : nullptr;
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) CloseHandle(HandleOf(number_));
}

std::pair<Socket, Socket> Socket::Pair() {
  // The address tells apart the copies of this code in one process.
  static std::atomic<uint64_t> count{0};
  const std::wstring name = windows::Wide(base::Cat(R"(\\.\pipe\lazyplug-)", GetCurrentProcessId(), "-",
                                                    reinterpret_cast<uintptr_t>(&count), "-", ++count));
  constexpr DWORD kBuffer = 64 << 10;
  // It takes one client. Should another process be quicker, ours is refused.
  Socket first(Descriptor(NumberOf(
      OrThrow(CreateNamedPipeW(name.c_str(),
                               PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE,
                               PIPE_TYPE_MESSAGE | PIPE_READMODE_MESSAGE | PIPE_REJECT_REMOTE_CLIENTS, 1,
                               kBuffer, kBuffer, 0, nullptr),
              "cannot make a pipe"))));
  Socket second(
      Descriptor(NumberOf(OrThrow(CreateFileW(name.c_str(), GENERIC_READ | GENERIC_WRITE, 0, nullptr,
                                              OPEN_EXISTING, FILE_FLAG_OVERLAPPED, nullptr),
                                  "cannot open a pipe"))));
  DWORD mode = PIPE_READMODE_MESSAGE;
  SetNamedPipeHandleState(HandleOf(second.end_.number()), &mode, nullptr, nullptr);
  first.child_ = second.child_ = std::make_shared<std::optional<Descriptor>>();
  return {std::move(first), std::move(second)};
}

std::optional<size_t> Socket::Send(std::string_view bytes,
                                   std::span<const Descriptor* const> attached) const {
  const HANDLE self = GetCurrentProcess(), child = ProcessIn(child_);
  std::array<int, 1 + kMostDescriptors> numbers{static_cast<int>(attached.size())};
  for (size_t i = 0; i < attached.size(); ++i) {
    HANDLE copy = nullptr;
    if (!DuplicateHandle(self, HandleOf(attached[i]->number()), child != nullptr ? child : self, &copy, 0,
                         FALSE, DUPLICATE_SAME_ACCESS))
      return std::nullopt;
    numbers.at(1 + i) = NumberOf(copy);
  }
  PipeMessage message;
  const size_t head = (1 + attached.size()) * sizeof(int);
  std::memcpy(message.data(), numbers.data(), head);
  const size_t size = bytes.copy(&message[head], kEnoughRoom);
  // Nothing tells beforehand whether the pipe has room.
  constexpr DWORD kMomentMs = 50;
  const DWORD error = Transfer(end_, child).Write({message.data(), head + size}, kMomentMs);
  if (error == ERROR_OPERATION_ABORTED) return 0;
  return error == ERROR_SUCCESS ? std::optional(size) : std::nullopt;
}

std::optional<size_t> Socket::Receive(std::span<char> into, std::vector<Descriptor>& attached) const {
  const HANDLE child = ProcessIn(child_);
  PipeMessage message;
  Transfer transfer(end_, child);
  const DWORD error = transfer.Read(message, 0);
  if (error == ERROR_OPERATION_ABORTED) return 0;
  std::array<int, 1 + kMostDescriptors> numbers{};
  if (error == ERROR_SUCCESS)
    std::memcpy(numbers.data(), message.data(), std::min(sizeof numbers, transfer.moved()));
  const auto count = static_cast<size_t>(numbers[0]);
  const size_t head = (1 + count) * sizeof(int);
  if (count > kMostDescriptors || transfer.moved() <= head || transfer.moved() - head > into.size() ||
      error != ERROR_SUCCESS)
    return std::nullopt;
  for (const int number : std::span(numbers).subspan(1, count)) {
    HANDLE own = HandleOf(number);
    if (child != nullptr && (number <= 0 || !DuplicateHandle(child, own, GetCurrentProcess(), &own, 0, FALSE,
                                                             DUPLICATE_SAME_ACCESS | DUPLICATE_CLOSE_SOURCE)))
      return std::nullopt;
    attached.emplace_back(NumberOf(own));
  }
  std::memcpy(into.data(), &message[head], transfer.moved() - head);
  return transfer.moved() - head;
}

// A read of no bytes ends when a message has come, and leaves it there.
bool Socket::Wait(Direction direction, std::optional<std::chrono::milliseconds> limit) const {
  char none = 0;
  return direction == kToSend ||
         Transfer(end_, ProcessIn(child_)).Read({&none, 0}, limit ? limit->count() : INFINITE) !=
             ERROR_OPERATION_ABORTED;
}

// The child has ended by now, which wakes them.
void Socket::Shut() const {}

}  // namespace lazyplug::platform
