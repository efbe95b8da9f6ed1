#include "plugcheck/native/speedup/speedup.hpp"

#include <gnu/lib-names.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "platform/process.hpp"
#include "plugcheck/native/program_file.hpp"
#include "plugcheck/native/speedup/constructors.hpp"
#include "plugcheck/native/speedup/obstacles.hpp"
#include "plugcheck/native/speedup/stub_library.hpp"
#include "plugcheck/native/speedup/use.hpp"
#include "plugcheck/native/system_linker.hpp"
#include "plugcheck/platform/programs.hpp"
#include "plugcheck/support/failure.hpp"
#include "plugcheck/support/text.hpp"

namespace plugcheck::native {
namespace {

namespace fs = std::filesystem;

// Its last link stays, for a program may go by its name.
std::string FindProgram(const std::string& name) {
  std::error_code error;
  fs::path path = platform::FindProgram(name);
  if (!fs::exists(path, error)) throw Failure("there is no program " + Quoted(name) + "; give its path");
  path = fs::absolute(path);
  return fs::equivalent(path, path.lexically_normal(), error) ? path.lexically_normal() : path;
}

void CheckRights(const std::string& path) {
  const lazyplug::platform::File file(path);
  if (!file.ok()) throw Failure("cannot read " + path + ": " + file.WhyNot());
  struct stat status = {};
  ::fstat(file.native_handle(), &status);
  if ((status.st_mode & (S_ISUID | S_ISGID)) != 0 ||
      ::fgetxattr(file.native_handle(), "security.capability", nullptr, 0) > 0)
    throw Failure(path +
                  " is set-uid, set-gid or has capabilities, so the dynamic linker would take no stubs; run "
                  "it as it is");
  RefuseLauncher(path);
}

void CheckKind(const StartUp& start_up) {
  const StartUp::Module& program = start_up.modules()[0];
  const std::string& linker = program.file->interpreter();
  std::error_code error;
  if (linker.empty() && program.links.empty() && program.dynamic().soname.empty())
    throw Failure(program.path + " is statically linked, so it has no libraries to put off");
  if (linker.empty()) throw Failure(program.path + " is a library; give a program that links it");
  if (!fs::equivalent(linker, SystemLinker::PathOfLoaded(LD_SO), error))
    throw Failure(program.path + " is a foreign program: it is started by " + linker +
                  ", and speedup knows only this system's glibc");
  if (::access(program.path.c_str(), X_OK) != 0)
    throw Failure(program.path + " may not be run; give it the permission");
  if (!lazyplug::platform::SplitVariable("LD_AUDIT", ":").empty())
    throw Failure("LD_AUDIT may change what is loaded; unset it");
  for (const StartUp::Module& module : start_up.modules()) {
    if (module.file == nullptr)
      throw Failure(start_up.modules()[module.parent].path + " needs " + module.name() + ", which " +
                    module.fault + "; install it");
    if (module.file->Exports("__asan_init"))
      throw Failure(
          program.path +
          " is built with AddressSanitizer, which must load before any stubs; give a build without it");
  }
}

// What load_each.c has printed, by the number of its argument.
std::map<std::size_t, std::string> ReadLoads(const Outcome& outcome) {
  std::map<std::size_t, std::string> loads;
  for (std::string_view rest = outcome.output; !rest.empty();) {
    std::istringstream line{std::string(TakeLine(rest))};
    std::string word;
    std::size_t number = 0;
    if (line >> word >> number && word == "plugcheck") std::getline(line.ignore(), loads[number]);
  }
  return loads;
}

class Session {
 public:
  Session(const Request& request, StartUp& start_up)
      : start_up_(start_up),
        modules_(start_up.modules()),
        stubbing_(start_up),
        workshop_(request.output, fs::path(modules_[0].path).filename()),
        limit_seconds_(request.limit_seconds) {
    for (const std::string& text : request.uses) uses_.emplace_back(modules_[0].path, text, limit_seconds_);
  }

  Result Run() {
    Result result;
    ties_ = FindObstacles(start_up_, stubbing_);
    for (const Use& use : uses_) result.uses.push_back({use.text(), {0, StudyOriginal(use)}, {}});
    StudyNameServices();
    Append(WatchConstructors(start_up_, workshop_, limit_seconds_));

    Plan plan(start_up_, ties_);
    for (Build(plan); DropUnloadable(plan) || DropGuilty(plan) || KeepWhatAllNeed(plan); Build(plan))
      plan = Plan(start_up_, ties_);

    for (std::size_t i = 0; i < uses_.size(); ++i) {
      std::tie(result.uses[i].before.ms, result.uses[i].after.ms) = uses_[i].Time(workshop_.launcher());
      result.uses[i].after.loaded = uses_[i].TraceRun(workshop_.launcher(), workshop_).loaded.size();
    }
    for (const std::size_t module : plan.deferred) result.deferred.push_back(modules_[module].name());
    std::ranges::sort(result.deferred);
    result.eager = ExplainEager(plan);
    workshop_.Publish();
    return result;
  }

 private:
  void Append(const std::vector<Tie>& ties) { ties_.insert(ties_.end(), ties.begin(), ties.end()); }

  // Notes its plugins, and returns how many libraries it loads.
  std::size_t StudyOriginal(const Use& use) {
    const Trace trace = use.TraceRun(modules_[0].path, workshop_);
    for (const std::string& name : trace.opened) {
      if (name.find('/') == std::string::npos) plugins_.names.insert(name);
    }
    for (const std::string& path : trace.initialised) {
      if (!start_up_.ModuleAt(path) && plugins_.paths.insert(path).second)
        Append(FindObstaclesOfPlugin(start_up_, stubbing_, start_up_.files().Open(path)));
    }
    return trace.loaded.size();
  }

  // glibc opens these by itself, where no stub can see it coming.
  void StudyNameServices() {
    for (const auto& [name, path] : SystemLinker::Get().cache) {
      if (!name.starts_with("libnss_") || start_up_.files().Open(path).fault()) continue;
      const StartUp service(path);
      for (const StartUp::Module& module : service.modules()) {
        if (module.file != nullptr && !start_up_.ModuleAt(module.path))
          Append(FindObstaclesOfPlugin(start_up_, stubbing_, *module.file));
      }
    }
  }

  void Build(const Plan& plan) {
    preload_ = BuildStubLibrary(start_up_, stubbing_, plan, plugins_, workshop_);
    BuildLauncher(start_up_, plan, plugins_, preload_, workshop_);
  }

  // Each of the next three adds ties, and says whether it has.

  // Any library may be the first that an unseen use calls, so each is tried as that.
  bool DropUnloadable(const Plan& plan) {
    if (plan.deferred.empty()) return false;
    workshop_.Compile({"-shared", "-DPRELOADED", "load_each.c", "-ldl", "-o", "plugcheck-load.so"});
    Invocation trial{.arguments = {modules_[0].path},
                     .variables = LinkerVariables({workshop_.folder(), workshop_.work()},
                                                  "plugcheck-load.so:" + preload_)};
    for (const std::size_t module : plan.deferred) trial.arguments.push_back(modules_[module].name());
    const std::size_t count = ties_.size();
    for (const auto& [place, answer] : ReadLoads(native::Run(trial))) {
      if (answer.starts_with("failed"))
        ties_.push_back({0, plan.deferred.at(place), "loading it late " + answer, Tie::Kind::kDropped});
    }
    return ties_.size() > count;
  }

  std::optional<std::string> FindDifference() {
    for (Use& use : uses_) {
      if (const auto difference = use.FindDifference(workshop_.launcher()))
        return "the use " + Quoted(use.text()) + " " + *difference;
    }
    return std::nullopt;
  }

  // By halving: all is well with the first `good` libraries put off, and not with the first `bad`.
  bool DropGuilty(const Plan& plan) {
    constexpr int kMostSearches = 6;
    std::optional<std::string> difference = FindDifference();
    if (!difference) return false;
    if (plan.deferred.empty())
      throw Failure("even with no library put off, " + *difference + "; name a use that can be repeated");
    std::size_t good = 0;
    std::size_t bad = plan.deferred.size();
    for (++searches_; good + 1 < bad && searches_ <= kMostSearches;) {
      const std::size_t middle = (good + bad) / 2;
      std::vector<Tie> ties = ties_;
      for (std::size_t place = middle; place < plan.deferred.size(); ++place)
        ties.push_back({0, plan.deferred[place], ""});
      Build(Plan(start_up_, ties));
      const std::optional<std::string> found = FindDifference();
      (found ? bad : good) = middle;
      if (found) difference = found;
    }
    for (std::size_t place = good; place < bad; ++place)
      ties_.push_back({0, plan.deferred[place], "when it is put off, " + *difference, Tie::Kind::kDropped});
    return true;
  }

  // Those gain nothing by waiting, and calls to them need no stub.
  bool KeepWhatAllNeed(const Plan& plan) {
    std::map<std::string, std::size_t> counts;
    for (const Use& use : uses_) {
      const auto loaded = use.TraceRun(workshop_.launcher(), workshop_).loaded;
      for (const std::string& name : std::set(loaded.begin(), loaded.end())) ++counts[name];
    }
    std::vector<std::size_t> places;
    for (std::size_t place = 0; place < plan.deferred.size(); ++place) {
      if (counts[fs::absolute(modules_[plan.deferred[place]].path)] == uses_.size()) places.push_back(place);
    }
    // What merely came along in another's group keeps its own reason, for the report.
    std::ranges::stable_sort(places, std::greater(),
                             [&](std::size_t place) { return plan.groups[place].size(); });
    std::set<std::size_t> covered;
    for (const std::size_t place : places) {
      if (!covered.contains(place)) ties_.push_back({0, plan.deferred[place], "", Tie::Kind::kNeeded});
      covered.insert(plan.groups[place].begin(), plan.groups[place].end());
    }
    return !places.empty();
  }

  // The time that each eager library takes to load, after those that it links: the best of three.
  std::map<std::size_t, double> Weigh(const Plan& plan) const {
    workshop_.Compile({"load_each.c", "-ldl", "-o", "load_each"});
    Invocation trial{.arguments = {workshop_.work() / "load_each"}, .limit_seconds = limit_seconds_};
    std::vector<std::size_t> order = start_up_.ConstructorOrder();
    order.pop_back();
    while (!order.empty() && !plan.IsEager(order.back())) order.pop_back();
    for (const std::size_t module : order) trial.arguments.push_back(fs::absolute(modules_[module].path));
    std::map<std::size_t, double> costs;
    for (int round = 0; round < 3; ++round) {
      for (const auto& [place, answer] : ReadLoads(native::Run(trial))) {
        if (answer.starts_with("failed")) continue;
        double& best = costs.try_emplace(order.at(place), std::stod(answer)).first->second;
        best = std::min(best, std::stod(answer));
      }
    }
    return costs;
  }

  std::vector<Result::EagerLibrary> ExplainEager(const Plan& plan) const {
    std::vector<Result::EagerLibrary> eager;
    const std::map<std::size_t, double> costs = Weigh(plan);
    for (std::size_t module = 1; module < modules_.size(); ++module) {
      const Tie& cause = plan.causes[module];
      if (!plan.IsEager(module) || cause.kind == Tie::Kind::kNeeded) continue;
      std::vector<Step> chain;
      for (std::size_t other = cause.from; other != 0; other = plan.causes[other].from) {
        const Tie& link = plan.causes[other];
        chain.push_back(
            {{modules_[other].path},
             link.kind == Tie::Kind::kNeeded ? "is loaded by every use" : "stays too: " + link.reason});
      }
      eager.push_back({modules_[module].name(), modules_[module].path, cause.reason, std::move(chain),
                       cause.kind == Tie::Kind::kDropped,
                       costs.contains(module) ? std::optional(costs.at(module)) : std::nullopt});
    }
    return eager;
  }

  StartUp& start_up_;
  const std::vector<StartUp::Module>& modules_;
  Stubbing stubbing_;
  Workshop workshop_;
  double limit_seconds_;
  std::vector<Use> uses_;
  Plugins plugins_;
  std::vector<Tie> ties_;
  std::string preload_;
  int searches_ = 0;
};

}  // namespace

Result SpeedUp(const Request& request) {
  const std::string program = FindProgram(request.program);
  CheckRights(program);
  StartUp start_up(program);
  CheckKind(start_up);
  Result result = Session(request, start_up).Run();
  result.program = fs::path(request.output) / start_up.modules()[0].name();
  return result;
}

}  // namespace plugcheck::native
