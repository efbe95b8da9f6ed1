// bench_living PLUGIN_DIR MANY_DIR: the median microseconds of each piece of work, as JSON.
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <lazyplug/registry.hpp>
#include <map>

namespace {

using lazyplug::MutableTensor;
using lazyplug::Registry;
using lazyplug::Tensor;

std::map<std::string, std::vector<double>> samples;

template <class Work>
[[gnu::noinline]] void Time(const std::string& name, int times, const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < times; ++i) work();
  const std::chrono::duration<double, std::micro> elapsed = std::chrono::steady_clock::now() - start;
  samples[name].push_back(elapsed.count() / times);
}

int StartEcho() {
  int ends[2];
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends);
  if (fork() != 0) return close(ends[1]), ends[0];
  close(ends[0]);
  for (char byte = 0; read(ends[1], &byte, 1) == 1 && write(ends[1], &byte, 1) == 1;) continue;
  _exit(0);
}

void RunEmptyProcess() {
  char name[] = "true";
  char* arguments[] = {name, nullptr};
  pid_t child = 0;
  if (posix_spawnp(&child, name, nullptr, nullptr, arguments, environ) == 0) waitpid(child, nullptr, 0);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const int echo = StartEcho();
  const Registry isolated = Registry::Open({.paths = {argv[1]}, .isolated = {"living"}}).value();
  const Registry local = Registry::Open({.paths = {argv[1]}}).value(),
                 reloaded = Registry::Open({.paths = {argv[1]}}).value();
  const Registry many = Registry::Open({.paths = {argv[2]}}).value();
  const auto nothing = isolated.Function<void()>("living.nothing").value(),
             crash = isolated.Function<void()>("living.crash").value();
  const auto take = isolated.Function<void(Tensor)>("living.take").value();
  const auto change = isolated.Function<void(MutableTensor)>("living.change").value();
  const auto give = isolated.Function<Tensor(int64_t)>("living.give").value();
  const auto allocate = local.Function<Tensor(int64_t)>("living.give").value();
  const auto warm = local.Function<void()>("living.nothing").value(),
             moved = reloaded.Function<void()>("living.nothing").value();
  moved().value();
  reloaded.Reload("living").value();

  constexpr int64_t kBytes = 64'000'000;
  const MutableTensor x(allocate(kBytes).value()), y(allocate(kBytes).value());
  std::memset(x.data(), 1, kBytes);
  for (int round = 0; round < 15; ++round) {
    Time("call", 2000, [&] { nothing().value(); });
    Time("socket", 2000, [&, byte = 'x'] {
      if (char back = 0; write(echo, &byte, 1) != 1 || read(echo, &back, 1) != 1) std::abort();
    });
    Time("take", 1, [&] { take(x).value(); });
    Time("change", 1, [&] { change(x).value(); });
    Time("copy", 1, [&] { std::memcpy(y.data(), x.data(), kBytes); });
    Time("give", 1, [&] { give(kBytes).value(); });
    Time("fresh_copy", 1,
         [&] { std::memcpy(MutableTensor(allocate(kBytes).value()).data(), x.data(), kBytes); });
    Time("rescan", 3, [&] { many.Rescan().value(); });
    Time("open", 3, [&] { Registry::Open({.paths = {argv[2]}}).value(); });
    for (const auto* function : {&warm, &moved})
      Time(function == &warm ? "warm" : "moved", 1'000'000, [function] { (*function)().value(); });
  }
  for (int round = 0; round < 51; ++round) {
    Time("recover", 1, [&] { crash().ok() ? std::abort() : nothing().value(); });
    Time("process", 1, RunEmptyProcess);
  }
  const char* before = "{";
  for (auto& [name, times] : samples) {
    std::ranges::sort(times);
    std::printf("%s\"%s\": %f", std::exchange(before, ", "), name.c_str(), times[times.size() / 2]);
  }
  std::puts("}");
}
