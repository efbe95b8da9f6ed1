// The child is this program again. It inherits memory that holds the mailbox, and after that its job.
#include "plugcheck/platform/child.hpp"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "base/text.hpp"
#include "plugcheck/platform/mailbox.hpp"
#include "plugcheck/platform/windows/process.hpp"

namespace plugcheck::platform {
namespace {

namespace windows = lazyplug::platform::windows;

constexpr char kChildMark[] = "--as-child-with-memory";

// Each word is a '+', its text and a NUL. So the NUL after the last one ends the list.
std::string Packed(const std::vector<std::string>& job) {
  std::string packed;
  for (const std::string& word : job) packed.append("+").append(word).push_back('\0');
  return packed;
}

std::vector<std::string> Unpacked(const char* packed) {
  std::vector<std::string> job;
  for (; *packed != '\0'; packed += std::strlen(packed) + 1) job.emplace_back(packed + 1);
  return job;
}

char* Map(HANDLE memory) {
  return static_cast<char*>(
      windows::OrThrow(::MapViewOfFile(memory, FILE_MAP_WRITE, 0, 0, 0), "cannot share memory with a child"));
}

// Returns whether there was any.
bool CollectOutput(HANDLE pipe, std::string& output) {
  char buffer[1 << 16];
  DWORD count = 0;
  if (!::PeekNamedPipe(pipe, nullptr, 0, nullptr, &count, nullptr) || count == 0 ||
      !::ReadFile(pipe, buffer, sizeof buffer, &count, nullptr))
    return false;
  AppendOutput(output, {buffer, count});
  return true;
}

}  // namespace

ChildOutcome RunInChild(ChildBody /*body*/, const std::vector<std::string>& job,
                        std::chrono::duration<double> limit) {
  const std::string packed = Packed(job);
  const Descriptor memory = Own(::CreateFileMappingW(INVALID_HANDLE_VALUE, &inheritable, PAGE_READWRITE, 0,
                                                     Mailbox::kBytes + packed.size() + 1, nullptr));
  const std::unique_ptr<char, decltype(&::UnmapViewOfFile)> view(Map(HandleOf(memory)), ::UnmapViewOfFile);
  packed.copy(view.get() + Mailbox::kBytes, packed.size());
  HANDLE ends[2] = {};
  ::CreatePipe(&ends[0], &ends[1], &inheritable, 1 << 16);
  const Descriptor source = Own(ends[0]);
  const Descriptor sink = Own(ends[1]);
  const Descriptor nothing =
      Own(::CreateFileW(L"NUL", GENERIC_READ, 0, &inheritable, OPEN_EXISTING, 0, nullptr));

  const Process child(windows::FileOfModule(nullptr),
                      {"plugcheck", kChildMark, lazyplug::base::Cat(memory.number())},
                      {HandleOf(nothing), ends[1], ends[1]});
  const auto start = std::chrono::steady_clock::now();
  ChildOutcome outcome;
  do {
    outcome.timed_out = !child.Wait(CollectOutput(ends[0], outcome.output) ? 0 : 10);
  } while (outcome.timed_out && std::chrono::steady_clock::now() - start < limit);
  outcome.ending = child.Finish();
  CollectOutput(ends[0], outcome.output);
  std::erase(outcome.output, '\r');
  outcome.messages = Mailbox(view.get()).Messages();
  return outcome;
}

void ServeIfChild(ChildBody body) {
  if (__argc != 3 || std::strcmp(__argv[1], kChildMark) != 0) return;
  char* const memory = Map(windows::HandleOf(std::atoi(__argv[2])));
  std::setvbuf(stdout, nullptr, _IONBF, 0);  // a crash would lose what was buffered
  std::setvbuf(stderr, nullptr, _IONBF, 0);
  Mailbox mailbox(memory);
  body(Unpacked(memory + Mailbox::kBytes), [&](std::string_view message) { mailbox.Send(message); });
  std::exit(0);  // as a host does, so that static destructors run
}

}  // namespace plugcheck::platform
