#include "plugcheck/python/simulate/values/vocabulary.hpp"

#include <algorithm>
#include <utility>

#include "plugcheck/platform/python.hpp"
#include "plugcheck/python/package/module_names.hpp"
#include "plugcheck/python/package/name_table.hpp"

namespace plugcheck::python {
namespace {

constexpr std::pair<std::string_view, Intrinsic> kIntrinsics[] = {
    {"annotationlib.get_annotations", Intrinsic::kSignature},
    {"builtins.__import__", Intrinsic::kDunderImport},
    {"builtins.bool", Intrinsic::kBool},
    {"builtins.callable", Intrinsic::kCallable},
    {"builtins.classmethod", Intrinsic::kClassmethod},
    {"builtins.delattr", Intrinsic::kDelattr},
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
    {"dataclasses.dataclass", Intrinsic::kDataclass},
    {"functools.cache", Intrinsic::kKeepsFunction},
    {"functools.cached_property", Intrinsic::kProperty},
    {"functools.lru_cache", Intrinsic::kKeepsFunction},
    {"functools.partial", Intrinsic::kPartial},
    {"functools.singledispatch", Intrinsic::kDispatch},
    {"functools.singledispatch.register", Intrinsic::kRegister},
    {"functools.singledispatchmethod", Intrinsic::kDispatch},
    {"functools.update_wrapper", Intrinsic::kKeepsFunction},
    {"functools.wraps", Intrinsic::kWraps},
    {"gettext.install", Intrinsic::kInstallGettext},
    {"importlib.__import__", Intrinsic::kDunderImport},
    {"importlib.import_module", Intrinsic::kImportModule},
    {"importlib.resources.files", Intrinsic::kResolveName},
    {"importlib.util.find_spec", Intrinsic::kFindSpec},
    {"inspect.get_annotations", Intrinsic::kSignature},
    {"inspect.signature", Intrinsic::kSignature},
    {"lazy_loader.attach", Intrinsic::kLoaderAttach},
    {"lazy_loader.attach_stub", Intrinsic::kLoaderAttachStub},
    {"lazy_loader.load", Intrinsic::kLazyImport},
    {"lazyplug.attach", Intrinsic::kAttach},
    {"lazyplug.lazy_import", Intrinsic::kLazyImport},
    {"lazyplug.when_imported", Intrinsic::kWhenImported},
    {"pkgutil.iter_modules", Intrinsic::kIterModules},
    {"pkgutil.resolve_name", Intrinsic::kResolveName},
    {"pkgutil.walk_packages", Intrinsic::kWalkPackages},
    {"platform.system", Intrinsic::kSystem},
    {"pydoc.locate", Intrinsic::kResolveName},
    {"sys.exit", Intrinsic::kExit},
    {"sys.set_lazy_imports", Intrinsic::kSetLazyImports},
    {"sys.set_lazy_imports_filter", Intrinsic::kSetLazyFilter},
    {"typing.cast", Intrinsic::kCast},
    {"typing.get_type_hints", Intrinsic::kTypeHints},
};

constexpr std::string_view kModelledModules[] = {
    "builtins", "contextlib", "functools", "importlib", "lazy_loader", "lazyplug",
    "os",       "pkgutil",    "platform",  "sys",       "typing",      "typing_extensions"};

}  // namespace

Vocabulary::Vocabulary(Values& values, int python_minor)
    : values_(values),
      version_info(values.Tuple({values.Int(3), values.Int(python_minor), kUnknown, kUnknown, kUnknown})) {
  for (const auto& [name, intrinsic] : kIntrinsics) intrinsics_[values.Outside(name)] = intrinsic;
  constants_[values.Outside("typing.TYPE_CHECKING")] = kFalse;
  constants_[values.Outside("typing_extensions.TYPE_CHECKING")] = kFalse;
  constants_[values.Outside("sys.version_info")] = version_info;
  constants_[values.Outside("sys.platform")] = values.Name(platform::Python().sys_platform);
  constants_[values.Outside("os.name")] = values.Name(platform::Python().os_name);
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

bool IsBuiltin(std::string_view name, int minor) {
  static const NameTable table = {
      {"ArithmeticError AssertionError AttributeError BaseException BlockingIOError BrokenPipeError "
       "BufferError BytesWarning ChildProcessError ConnectionAbortedError ConnectionError "
       "ConnectionRefusedError ConnectionResetError DeprecationWarning EOFError Ellipsis EnvironmentError "
       "Exception FileExistsError FileNotFoundError FloatingPointError FutureWarning GeneratorExit IOError "
       "ImportError ImportWarning IndentationError IndexError InterruptedError IsADirectoryError KeyError "
       "KeyboardInterrupt LookupError MemoryError ModuleNotFoundError NameError NotADirectoryError "
       "NotImplemented NotImplementedError OSError OverflowError PendingDeprecationWarning PermissionError "
       "ProcessLookupError RecursionError ReferenceError ResourceWarning RuntimeError RuntimeWarning "
       "StopAsyncIteration StopIteration SyntaxError SyntaxWarning SystemError SystemExit TabError "
       "TimeoutError TypeError UnboundLocalError UnicodeDecodeError UnicodeEncodeError UnicodeError "
       "UnicodeTranslateError UnicodeWarning UserWarning ValueError Warning ZeroDivisionError _ "
       "__build_class__ __debug__ __import__ abs all any ascii bin bool breakpoint bytearray bytes callable "
       "chr classmethod compile complex copyright credits delattr dict dir divmod enumerate eval exec exit "
       "filter float format frozenset getattr globals hasattr hash help hex id input int isinstance "
       "issubclass iter len license list locals map max memoryview min next object oct open ord pow print "
       "property quit range repr reversed round set setattr slice sorted staticmethod str sum super tuple "
       "type vars zip"},
      {"EncodingWarning aiter anext", 10},
      {"BaseExceptionGroup ExceptionGroup", 11},
      {"PythonFinalizationError", 13},
      {"ImportCycleError __lazy_import__ frozendict sentinel", 15}};
  return table.Has(name, minor);
}

}  // namespace plugcheck::python
