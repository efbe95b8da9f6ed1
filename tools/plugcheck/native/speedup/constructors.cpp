#include "plugcheck/native/speedup/constructors.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <sstream>

#include "base/text.hpp"
#include "plugcheck/native/speedup/obstacles.hpp"
#include "plugcheck/native/speedup/run.hpp"
#include "plugcheck/native/speedup/stub_library.hpp"
#include "plugcheck/support/failure.hpp"
#include "plugcheck/support/files.hpp"

namespace plugcheck::native {
namespace {

using lazyplug::base::Cat;

// The runtimes of C and C++, and whatever replaces the allocator. What matters in them is watched in other
// ways.
bool IsSharedGround(const StartUp::Module& module) {
  return IsCRuntime(module) ||
         std::ranges::any_of(std::array{"malloc", "__cxa_throw", "_ZNSt3__14coutE"},
                             [&](const char* name) { return module.file->Exports(name); });
}

// The program's own copies of variables such as `stdout`: their addresses and sizes.
std::map<std::uint64_t, std::uint64_t> CopiesOfSharedGround(const StartUp& start_up) {
  std::map<std::uint64_t, std::uint64_t> copies;
  for (const StartUp::Binding& binding : start_up.bindings()) {
    if (!binding.import->is_copied || !IsSharedGround(start_up.modules()[binding.definition.module]))
      continue;
    if (const auto* copy = start_up.modules()[0].file->Definition(*binding.import))
      copies[copy->address] = copy->size;
  }
  return copies;
}

std::string WatchPlan(const StartUp& start_up, const std::set<std::size_t>& trusted) {
  const auto& modules = start_up.modules();
  std::string text = "#include \"plan.h\"\nconst Watched kWatched[] = {\n";
  for (const std::size_t module : start_up.ConstructorOrder()) {
    text += Cat("{", CString(modules[module].path), ", ", module, ", ",
                int{module != 0 && IsSharedGround(modules[module])}, ", ",
                int{IsCRuntime(modules[module]) || trusted.contains(module)}, "},\n");
  }
  text += "{0}};\nconst Stretch kSharedGroundInProgram[] = {\n";
  for (const auto& [address, size] : CopiesOfSharedGround(start_up))
    text += Cat("{", address, "UL, ", address + size, "UL},\n");
  return text + "{0}};\n";
}

// For each module, those of which it calls or reads something that it has not got itself.
std::vector<std::vector<std::size_t>> Providers(const StartUp& start_up) {
  std::vector<std::vector<std::size_t>> providers(start_up.modules().size());
  const auto copies = CopiesOfSharedGround(start_up);
  for (const StartUp::Binding& binding : start_up.bindings()) {
    const auto [provider, symbol] = binding.definition;
    std::vector<std::size_t>& known = providers[binding.user];
    const bool is_inline = IsInline(*symbol) && !symbol->is_mutable;
    if (IsSharedGround(start_up.modules()[binding.user]) || (binding.is_own && is_inline)) continue;
    if (provider == 0 && copies.contains(symbol->address)) continue;
    if (std::ranges::count(known, provider) == 0) known.push_back(provider);
  }
  return providers;
}

}  // namespace

std::vector<Tie> WatchConstructors(const StartUp& start_up, const Workshop& workshop, double limit_seconds) {
  constexpr std::size_t kMostRetries = 8;
  const auto& modules = start_up.modules();
  const auto providers = Providers(start_up);
  std::vector<Tie> ties;
  for (std::set<std::size_t> trusted;;) {
    workshop.Write("watch_plan.c", WatchPlan(start_up, trusted));
    workshop.Compile({"-shared", "-Wl,-z,initfirst,-z,now", "watch_constructors.c", "watch_plan.c", "-ldl",
                      "-o", "plugcheck-watch.so"});
    const std::string log_path = workshop.work() / "watch.log";
    workshop.Write("watch.log", "");
    const Outcome outcome = Run({.arguments = {std::filesystem::absolute(modules[0].path), log_path},
                                 .variables = LinkerVariables({workshop.work()}, "plugcheck-watch.so"),
                                 .limit_seconds = limit_seconds});

    std::istringstream log(ReadIfPresent(log_path).value_or(""));
    int running = -1;
    int number = 0;
    for (std::string word, detail; log >> number >> word && std::getline(log.ignore(), detail);) {
      const auto module = static_cast<std::size_t>(number);
      if (word == "done") return ties;
      if (word == "unexpected")
        throw Failure(modules[0].path + " loads " + detail +
                      ", which plugcheck did not foresee, so it cannot plan safely");
      running = number;
      if (word == "does") ties.push_back({0, module, "its constructor " + detail});
      if (word != "reads" && word != "changes") continue;
      const std::size_t other = std::stoul(detail);
      // A mere read may be on the way to a table on the heap. It is harmless where only inline code led
      // there.
      if (word == "reads" && std::ranges::count(NeedsFirst({module}, providers), other) == 0) continue;
      ties.push_back({other, module,
                      Cat("its constructor ", word == "reads" ? "uses" : "changes", " the state of ",
                          modules[other].name()),
                      Tie::Kind::kStarting});
      if (other != 0)
        ties.push_back({module, other, Cat("the constructor of ", modules[module].name(), " uses its state"),
                        Tie::Kind::kStarting});
    }
    if (running <= 0 || trusted.size() == kMostRetries || !trusted.insert(running).second) {
      throw Failure(Cat("cannot watch the constructors of ", modules[0].path,
                        ", so no library is known to be safe to put off: it ", outcome.end,
                        running > 0 ? " in " + modules[running].name() : "", "\n",
                        outcome.errors.substr(0, 1000)));
    }
    ties.push_back(
        {0, static_cast<std::size_t>(running), "its constructors or destructors could not be watched"});
  }
}

}  // namespace plugcheck::native
