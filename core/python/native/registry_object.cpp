#include "registry_object.hpp"

#include <lazyplug/registry.hpp>

#include "binding.hpp"
#include "function_object.hpp"
#include "log_queue.hpp"
#include "python_plugin.hpp"
#include "with_gil.hpp"

namespace lazyplug::python {
namespace {

struct OpenRegistry {
  explicit OpenRegistry(Registry opened) : registry(std::move(opened)) {}

  EndsWithoutGil<Registry> registry;
  // Under InPlaceOfGil.
  size_t profiles = 0;  // how many are running; they need not end in order
  Measure before_profiles = Measure::kNothing;
};

const Registry& RegistryOf(Ref self) { return Class<OpenRegistry>::Of(self).registry; }

std::vector<std::string> ToNames(Ref texts) {
  std::vector<std::string> names;
  ForEach(texts, [&](Ref text) { names.emplace_back(TextOf(text)); });
  return names;
}

// `encoded` is from os.fsencode, whose bytes are those in which a path crosses.
std::filesystem::path ToPath(Ref encoded) {
  const lazyplug_value bytes = detail::Convert<std::string_view>::Borrow(BytesOf(encoded));
  return detail::Convert<std::filesystem::path>::Get(bytes);
}

// Runs Python's signal handlers while this thread waits for a worker.
bool WasInterrupted() {
  if (PyGILState_GetThisThreadState() == nullptr) return false;
  const WithGil held;
  if (OrSleepForEver(&PyErr_CheckSignals) == 0) return false;
  HoldInterruption(PythonError());
  return true;
}

// `given` is from lazyplug._options.native_options, which has checked it.
Object Open(Ref, Ref given) {
  auto option = [&](const char* name) { return Checked(PyMapping_GetItemString(given.ptr(), name)); };
  Options options{.default_paths = false,
                  .disabled = ToNames(option("disabled")),
                  .threads = static_cast<unsigned>(IntegerOf(option("threads"))),
                  .trust_index = option("trust_index").truth(),
                  .measure = static_cast<Measure>(IntegerOf(option("measure"))),
                  .cache_dir = ToPath(option("cache_dir")),
                  .isolated = ToNames(option("isolated")),
                  .timeout = std::chrono::duration<double>(PyFloat_AsDouble(option("timeout").ptr())),
                  .interrupted = &WasInterrupted,
                  .worker = ToPath(option("worker")),
                  .python = NewInterpreter(option("owner"))};
  ForEach(option("paths"), [&](Ref path) { options.paths.push_back(ToPath(path)); });
  ForEach(option("config"), [&](Ref setting) {
    const std::string plugin(TextOf(ItemOf(setting, 0))), key(TextOf(ItemOf(setting, 1)));
    options.config[plugin][key] =
        ToLiteral(ItemOf(setting, 2), "the setting '" + key + "' of '" + plugin + "'");
  });
  if (const Object only = option("only"); !only.is_none()) options.only = ToNames(only);
  if (const Object host = option("host"); !host.is_none()) {
    const std::vector<std::string> parts = ToNames(host);
    options.host = Host{parts[0], parts[1]};
  }
  if (const Object log = option("log"); !log.is_none()) options.log = MakeLogSink(log);
  return Class<OpenRegistry>::New(Take(RunPluginCode([&] { return Registry::Open(std::move(options)); })));
}

Object DescribeManifest(Ref self, Ref plugin) {
  const Manifest& manifest = *Take(RegistryOf(self).FindManifest(TextOf(plugin)));
  const Dict functions;
  for (const Manifest::Function& function : manifest.functions) functions.set(function.name, function.doc);
  return Tuple(manifest.version, manifest.description, FromFile(manifest.file), functions,
               FromLiteral(manifest.config), FromLiteral(manifest.metadata));
}

double Seconds(std::chrono::nanoseconds time) { return std::chrono::duration<double>(time).count(); }

Object DescribeLoad(const LoadRecord& load) {
  return Tuple(FromText(load.plugin), FromFile(load.library), FromText(load.reason),
               TupleOf(FromNames(load.chain)), load.ok, Seconds(load.start), Seconds(load.mapping),
               Seconds(load.init), Seconds(load.cumulative));
}

const char* StateName(PluginState state) {
  // clang-format off
  switch (state) {
    case PluginState::kUnloaded: break;
    case PluginState::kLoading: return "loading";
    case PluginState::kLoaded: return "loaded";
    case PluginState::kFailed: return "failed";
    case PluginState::kUnusable: return "unusable";
    case PluginState::kDisabled: return "disabled";
    case PluginState::kStopped: return "stopped";
  }
  // clang-format on
  return "unloaded";
}

Object DescribeStatus(Ref self, Ref plugin) {
  const PluginStatus status = Take(RegistryOf(self).Status(TextOf(plugin)));
  return Tuple(StateName(status.state), status.error ? ExceptionOf(*status.error) : None());
}

Object FromProblems(const std::vector<Problem>& problems) {
  List list;
  for (const Problem& problem : problems) {
    list.append(Tuple(problem.severity == Severity::kError ? "error" : "warning", ErrorCodeName(problem.code),
                      FromPath(problem.plugin), FromFile(problem.file), problem.position.line,
                      problem.position.column, FromText(problem.message), FromText(problem.cause),
                      FromText(problem.remedy), TupleOf(FromNames(problem.chain))));
  }
  return list;
}

Object DescribeProblems(Ref self) { return FromProblems(RegistryOf(self).Problems()); }

Object DescribeLoads(Ref self) {
  const std::vector<LoadRecord> loads = RegistryOf(self).Loads();
  List rows;
  for (const LoadRecord& load : loads) rows.append(DescribeLoad(load));
  return Tuple(rows, FromText(FormatLoadTree(loads)), FromText(FormatLoadTrace(loads)));
}

// Times are in nanoseconds.
Object DescribeCalls(Ref self) {
  List rows;
  for (const CallRecord& call : RegistryOf(self).Calls())
    rows.append(Tuple(call.function, call.calls, call.self.count(), call.total.count()));
  return rows;
}

Object FormatCalls(Ref, Ref rows) {
  std::vector<CallRecord> calls;
  ForEach(rows, [&](Ref row) {
    auto time = [&](size_t column) { return std::chrono::nanoseconds(IntegerOf(ItemOf(row, column))); };
    calls.push_back({std::string(TextOf(ItemOf(row, 0))), static_cast<uint64_t>(IntegerOf(ItemOf(row, 1))),
                     time(2), time(3)});
  });
  return Tuple(FormatCallCounts(calls), FormatProfile(calls));
}

Object ListNames(Ref self) { return FromNames(RegistryOf(self).Names()); }
Object ListProviders(Ref self, Ref interface) {
  List rows;
  for (const Manifest* manifest : RegistryOf(self).Providers(TextOf(interface))) rows.append(manifest->name);
  return rows;
}
Object ListLoaded(Ref self) { return FromNames(RegistryOf(self).Loaded()); }
Object Knows(Ref self, Ref plugin) { return ToObject(RegistryOf(self).Status(TextOf(plugin)).ok()); }
Object HasManifest(Ref self, Ref plugin) {
  return ToObject(RegistryOf(self).FindManifest(TextOf(plugin)).ok());
}

Object FunctionOf(Ref self, Ref args, Ref) {
  return NewFunction(RegistryOf(self), std::string(TextOf(ItemOf(args, 0))), ItemOf(args, 1));
}

Object Preload(Ref self, Ref plugins) {
  const Registry& registry = RegistryOf(self);
  const std::vector<std::string> names = ToNames(plugins);
  Take(RunPluginCode([&] { return registry.Preload(names); }));
  return None();
}

Object Retry(Ref self, Ref plugin) {
  const Registry& registry = RegistryOf(self);
  const std::string_view name = TextOf(plugin);
  Take(RunPluginCode([&] { return registry.Retry(name); }));
  return None();
}

Object Rescan(Ref self, Ref directories) {
  const Registry& registry = RegistryOf(self);
  std::vector<std::filesystem::path> paths;
  ForEach(directories, [&](Ref path) { paths.push_back(ToPath(path)); });
  const Changes changes = Take(RunPluginCode([&] { return registry.Rescan(paths); }));
  return Tuple(FromNames(changes.added), FromNames(changes.removed), FromNames(changes.changed),
               FromProblems(changes.problems));
}

Object Reload(Ref self, Ref plugin) {
  const Registry& registry = RegistryOf(self);
  const std::string_view name = TextOf(plugin);
  Take(RunPluginCode([&] { return registry.Reload(name); }));
  RaiseIfInterrupted();
  return None();
}

Object Close(Ref self) {
  const Registry& registry = RegistryOf(self);
  RunPluginCode([&] { return registry.Close(), true; });
  RaiseIfInterrupted();
  return None();
}

Object BeginProfile(Ref self) {
  OpenRegistry& open = Class<OpenRegistry>::Of(self);
  const InPlaceOfGil lock;
  if (open.profiles++ == 0) open.before_profiles = open.registry.SetMeasure(Measure::kTimes);
  return None();
}

Object EndProfile(Ref self) {
  OpenRegistry& open = Class<OpenRegistry>::Of(self);
  const InPlaceOfGil lock;
  if (--open.profiles == 0) open.registry.SetMeasure(open.before_profiles);
  return None();
}

}  // namespace

void BindRegistry(Ref module) {
  static PyMethodDef methods[] = {Method<&ListNames>("names"),
                                  Method<&ListLoaded>("loaded"),
                                  Method<&ListProviders>("providers"),
                                  Method<&Knows>("knows"),
                                  Method<&HasManifest>("has_manifest"),
                                  Method<&DescribeManifest>("manifest"),
                                  Method<&DescribeStatus>("status"),
                                  Method<&DescribeProblems>("problems"),
                                  Method<&DescribeLoads>("loads"),
                                  Method<&DescribeCalls>("calls"),
                                  Method<&FunctionOf>("function"),
                                  Method<&Preload>("preload"),
                                  Method<&Retry>("retry"),
                                  Method<&Rescan>("rescan"),
                                  Method<&Reload>("reload"),
                                  Method<&Close>("close"),
                                  Method<&BeginProfile>("begin_profile"),
                                  Method<&EndProfile>("end_profile"),
                                  {}};
  Class<OpenRegistry>::Add(module, "lazyplug._native.Registry", "What a lazyplug.Registry has opened.",
                           {Slot(Py_tp_methods, methods)});
  static PyMethodDef functions[] = {Method<&Open>("open"),
                                    Method<&FormatCalls>("format_calls"),
                                    Method<&RunningPlugin>("running_plugin"),
                                    {}};
  Checked(PyModule_AddFunctions(module.ptr(), functions));
}

}  // namespace lazyplug::python
