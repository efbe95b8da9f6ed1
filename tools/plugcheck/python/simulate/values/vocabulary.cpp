#include "plugcheck/python/simulate/values/vocabulary.hpp"

#include <algorithm>
#include <utility>

#include "plugcheck/python/package/module_names.hpp"

namespace plugcheck::python {
namespace {

constexpr std::pair<std::string_view, Intrinsic> kIntrinsics[] = {
    {"builtins.__import__", Intrinsic::kDunderImport},
    {"builtins.bool", Intrinsic::kBool},
    {"builtins.callable", Intrinsic::kCallable},
    {"builtins.classmethod", Intrinsic::kClassmethod},
    {"builtins.dict", Intrinsic::kDict},
    {"builtins.exec", Intrinsic::kExec},
    {"builtins.filter", Intrinsic::kMap},
    {"builtins.frozenset", Intrinsic::kTuple},
    {"builtins.getattr", Intrinsic::kGetattr},
    {"builtins.globals", Intrinsic::kGlobals},
    {"builtins.hasattr", Intrinsic::kHasattr},
    {"builtins.isinstance", Intrinsic::kIsinstance},
    {"builtins.len", Intrinsic::kLen},
    {"builtins.list", Intrinsic::kList},
    {"builtins.locals", Intrinsic::kVars},
    {"builtins.map", Intrinsic::kMap},
    {"builtins.property", Intrinsic::kProperty},
    {"builtins.range", Intrinsic::kRange},
    {"builtins.set", Intrinsic::kList},
    {"builtins.setattr", Intrinsic::kSetattr},
    {"builtins.sorted", Intrinsic::kSorted},
    {"builtins.staticmethod", Intrinsic::kStaticmethod},
    {"builtins.str", Intrinsic::kStr},
    {"builtins.super", Intrinsic::kSuper},
    {"builtins.tuple", Intrinsic::kTuple},
    {"builtins.vars", Intrinsic::kVars},
    {"functools.cache", Intrinsic::kKeepsFunction},
    {"functools.cached_property", Intrinsic::kProperty},
    {"functools.lru_cache", Intrinsic::kKeepsFunction},
    {"functools.partial", Intrinsic::kPartial},
    {"functools.update_wrapper", Intrinsic::kKeepsFunction},
    {"functools.wraps", Intrinsic::kWraps},
    {"importlib.__import__", Intrinsic::kDunderImport},
    {"importlib.import_module", Intrinsic::kImportModule},
    {"importlib.util.find_spec", Intrinsic::kFindSpec},
    {"lazy_loader.attach", Intrinsic::kLoaderAttach},
    {"lazy_loader.attach_stub", Intrinsic::kLoaderAttachStub},
    {"lazy_loader.load", Intrinsic::kLazyImport},
    {"lazyplug.attach", Intrinsic::kAttach},
    {"lazyplug.lazy_import", Intrinsic::kLazyImport},
    {"lazyplug.when_imported", Intrinsic::kWhenImported},
    {"pkgutil.iter_modules", Intrinsic::kIterModules},
    {"platform.system", Intrinsic::kSystem},
    {"sys.exit", Intrinsic::kExit},
    {"typing.cast", Intrinsic::kCast},
};

constexpr std::string_view kModelledModules[] = {
    "builtins", "contextlib", "functools", "importlib", "lazy_loader", "lazyplug",
    "os",       "pkgutil",    "platform",  "sys",       "typing",      "typing_extensions"};

// Apart from those that end in Error or Warning, and with those that a class body has.
// clang-format off
constexpr std::string_view kBuiltins[] = {
    "BaseException", "BaseExceptionGroup", "Ellipsis", "Exception", "ExceptionGroup", "GeneratorExit",
    "KeyboardInterrupt", "NotImplemented", "StopAsyncIteration", "StopIteration", "SystemExit", "_",
    "__build_class__", "__classdict__", "__debug__", "__firstlineno__", "__import__", "__module__",
    "__qualname__", "__type_params__", "abs", "aiter", "all", "anext", "any", "ascii", "bin", "bool",
    "breakpoint", "bytearray", "bytes", "callable", "chr", "classmethod", "compile", "complex", "copyright",
    "credits", "delattr", "dict", "dir", "divmod", "enumerate", "eval", "exec", "exit", "filter", "float",
    "format", "frozendict", "frozenset", "getattr", "globals", "hasattr", "hash", "help", "hex", "id",
    "input", "int", "isinstance", "issubclass", "iter", "len", "license", "list", "locals", "map", "max",
    "memoryview", "min", "next", "object", "oct", "open", "ord", "pow", "print", "property", "quit",
    "range", "repr", "reversed", "round", "sentinel", "set", "setattr", "slice", "sorted", "staticmethod",
    "str", "sum", "super", "tuple", "type", "vars", "zip",
};
// clang-format on
static_assert(std::ranges::is_sorted(kBuiltins));

}  // namespace

Vocabulary::Vocabulary(Values& values, int python_minor)
    : values_(values),
      version_info(values.Tuple({values.Int(3), values.Int(python_minor), kUnknown, kUnknown, kUnknown})) {
  for (const auto& [name, intrinsic] : kIntrinsics) intrinsics_[values.Outside(name)] = intrinsic;
  constants_[values.Outside("typing.TYPE_CHECKING")] = kFalse;
  constants_[values.Outside("typing_extensions.TYPE_CHECKING")] = kFalse;
  constants_[values.Outside("sys.version_info")] = version_info;
  constants_[values.Outside("sys.platform")] = values.Name("linux");
  constants_[values.Outside("os.name")] = values.Name("posix");
}

Intrinsic Vocabulary::IntrinsicOf(Value outside) const {
  const auto found = intrinsics_.find(outside);
  return found == intrinsics_.end() ? Intrinsic::kNotIntrinsic : found->second;
}

Value Vocabulary::Resolve(Value outside) const {
  const auto found = constants_.find(outside);
  return found == constants_.end() ? outside : found->second;
}

bool IsModelled(std::string_view module) { return std::ranges::count(kModelledModules, TopOf(module)) != 0; }

bool IsBuiltin(std::string_view name) {
  // In a class, Python renames __private names, which the simulator does not.
  const bool is_private = name.starts_with("__") && !name.ends_with("__");
  if (is_private || name.ends_with("Error") || name.ends_with("Warning")) return true;
  return std::ranges::binary_search(kBuiltins, name);
}

}  // namespace plugcheck::python
