#include "runtime/isolation/company.hpp"

#include <deque>
#include <set>

#include "base/text.hpp"
#include "manifest/names.hpp"
#include "runtime/reports/errors.hpp"

namespace lazyplug::isolation {
namespace {

using catalog::Entry;

// What keeps a plugin in the host's process; empty if nothing does.
std::string_view Anchor(const Entry& entry) {
  if (entry.is_host) return "is an interface of the host";
  if (entry.builtin != nullptr) return "is linked into the host";
  if (entry.whole != nullptr) return "works on a device's memory";
  return entry.manifest.python.empty() ? "" : "is written in Python";
}

Error Anchored(const std::string& cause) {
  return runtime::Describe({ErrorCode::kUnavailable, cause + ", so it cannot run in a worker process",
                            "take it out of the option `isolated`"});
}

Entry AsItIsNow(const Entry& known) {
  Entry now = catalog::ReadEntry(known.manifest.file);
  return now.is_manifest && now.fatal() == nullptr ? now : known;
}

}  // namespace

Result<std::vector<Entry>> Company(const Entry& root, const catalog::Resolver& resolver) {
  if (!Anchor(root).empty()) return Anchored(base::Cat("it ", Anchor(root)));
  for (const catalog::Dependency& dependency : root.manifest.dependencies) {
    const Entry* best = dependency.eager ? resolver.Resolve(root, dependency).target : nullptr;
    if (best != nullptr && !Anchor(*best).empty() &&
        (!best->is_host || manifest::NamesInterface(dependency.name)))
      return Anchored(base::Cat("it requires '", dependency.name, "', which ", Anchor(*best)));
  }
  std::deque<Entry> met = {root};
  std::set<std::string> names = {root.name()};
  for (size_t next = 0; next < met.size(); ++next) {
    for (const Entry* each : resolver.Named(met[next])) {
      if (Anchor(*each).empty() && names.insert(each->name()).second) met.push_back(AsItIsNow(*each));
    }
  }
  return std::vector(std::make_move_iterator(met.begin()), std::make_move_iterator(met.end()));
}

}  // namespace lazyplug::isolation
