#include "python_plugin.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <lazyplug/detail/guard.hpp>

#include "arguments.hpp"
#include "callback_object.hpp"
#include "kept_values.hpp"
#include "results.hpp"
#include "with_gil.hpp"

namespace lazyplug::python {
namespace {

bool FitsAsItIs(PyObject* object, const Type& type) {
  if (type.Allows(LAZYPLUG_OBJECT)) return true;
  if (PyFloat_CheckExact(object)) return type.Allows(LAZYPLUG_FLOAT);
  if (PyLong_CheckExact(object)) {
    int overflow = 0;
    PyLong_AsLongLongAndOverflow(object, &overflow);
    return overflow == 0 && type.Allows(LAZYPLUG_INT);
  }
  if (PyUnicode_CheckExact(object)) {
    if (PyUnicode_AsUTF8AndSize(object, nullptr) != nullptr) return type.Allows(LAZYPLUG_STR);
    PyErr_Clear();
  }
  if (PyBytes_CheckExact(object)) return type.Allows(LAZYPLUG_BYTES);
  return object == Py_None ? type.Allows(LAZYPLUG_NONE) : PyBool_Check(object) && type.Allows(LAZYPLUG_BOOL);
}

// The stable ABI of 3.10 has no vectorcall but this function's own.
PyObject* CallWith(Ref callable, std::span<PyObject* const> args) {
  if (std::array<PyObject*, 6> few{}; args.size() <= few.size()) {
    std::ranges::copy(args, few.begin());
    return PyObject_CallFunctionObjArgs(callable.ptr(), few[0], few[1], few[2], few[3], few[4], few[5],
                                        nullptr);
  }
  const List all;
  for (PyObject* each : args) all.append(Ref(each));
  return PyObject_CallObject(callable.ptr(), TupleOf(all).ptr());
}

ErrorCode CodeOfException(const PythonError& error) {
  if (error.matches(PyExc_TypeError)) return ErrorCode::kWrongType;
  if (error.matches(PyExc_MemoryError)) return ErrorCode::kOutOfMemory;
  return error.matches(PyExc_ValueError) ? ErrorCode::kInvalidArgument : ErrorCode::kFailed;
}

// Marks this thread as running a function of that plugin.
class Running {
 public:
  explicit Running(Ref asker) : outer_(std::exchange(innermost, asker.ptr())) {}
  Running(const Running&) = delete;
  ~Running() { innermost = outer_; }

  static inline constinit thread_local PyObject* innermost = nullptr;

 private:
  PyObject* outer_;
};

struct PythonFunction {
  // Throws an Exception if it does not fit.
  Value ReadResult(Ref returned, const DynamicFunction* origin) const try {
    Scratch scratch;
    lazyplug_value value;
    const std::string role = "the result", no_parameter;
    ArgumentReader(scratch, origin).Read(returned, signature->result, {role, no_parameter}, value);
    return Detached(value, {role, no_parameter}, Tensors::kShared);
  } catch (const PythonError& error) {
    if (!error.matches(PyExc_TypeError) && !error.matches(PyExc_ValueError)) throw;
    throw Exception(
        {ErrorCode::kBadResult, std::string(TextOf(Str(error.value()))) + "; this is a fault in the plugin"});
  }

  Value Run(const lazyplug_value* args) const {
    const Running running(asker);
    std::optional<EndsWithoutGil<DynamicFunction>> origin;
    if (python::HasHandles(*signature)) {
      const std::optional<Registry> open = registry();
      if (!open)
        throw Exception({ErrorCode::kClosed, "the registry is closing, so Python can be given no handle"});
      origin.emplace(open->FindFunction(name).value());
    }
    const DynamicFunction* function = origin ? &*origin : nullptr;
    return ReadResult(CallWithValues(callable, *signature, args, function, "the caller of " + name),
                      function);
  }

  static lazyplug_status Dispatch(const lazyplug_call* call, const lazyplug_value* args,
                                  lazyplug_value* result) noexcept {
    const auto& function = *static_cast<const PythonFunction*>(call->user);
    return RunPythonForPlugin(&function, &CodeOfException, result, [&] { return function.Run(args); });
  }

  Object callable;
  std::shared_ptr<const Signature> signature;
  std::string name;  // "plugin.function"
  std::function<std::optional<Registry>()> registry;
  const Manifest& manifest;
  Object asker;
};

struct PythonFunctions {
  PythonFunctions() { ++python_callbacks; }
  PythonFunctions(const PythonFunctions&) = delete;
  ~PythonFunctions() {
    --python_callbacks;
    for (const PythonFunction& function : all) ForgetExceptionsOf(&function);
  }

  std::deque<PythonFunction> all;
};

class PythonInterpreter final : public Interpreter {
 public:
  explicit PythonInterpreter(Ref owner) : owner_(Object(owner).release(), &ReleaseFromAnyThread) {}

  Result<std::shared_ptr<void>> Import(Module& module) override try {
    const WithGil held;
    std::optional<PythonError> failure;
    try {
      return Load(module);
    } catch (const PythonError& error) {
      failure = error;
    } catch (const std::exception&) {
      throw;
    } catch (...) {
      SleepForEver();
    }
    return ErrorOfImport(*failure, module);
  } catch (const Exception& exiting) {
    return Error{.code = exiting.error().code, .cause = exiting.what()};
  }

  decltype(lazyplug_dispatch::call) dispatch() const override { return &PythonFunction::Dispatch; }

 private:
  std::shared_ptr<void> Load(Module& module) const {
    const Manifest& manifest = module.manifest;
    const List wanted;
    for (const Function& function : module.functions) {
      const List keywords;
      size_t positional = 0;
      for (const Parameter& each : function.signature->parameters)
        each.keyword_only ? keywords.append(each.name) : void(++positional);
      wanted.append(Tuple(function.name, positional, keywords));
    }
    const Object defaults = FromLiteral(manifest.config);
    const Object helper = python::Import("lazyplug._python_plugin");
    const Object asker = helper.call("Asker", Ref(owner_.get()), manifest.name, manifest.python,
                                     FromFile(manifest.file), defaults);
    const Running importing(asker);
    const Object loaded = helper.call("load", asker, wanted, module.afresh);
    module.file = BytesOfPath(ItemOf(loaded, 0));
    auto functions = std::make_unique<PythonFunctions>();
    const Object callables = TupleOf(ItemOf(loaded, 1));
    for (Function& function : module.functions) {
      function.user = &functions->all.emplace_back(
          PythonFunction{ItemOf(callables, functions->all.size()), function.signature,
                         manifest.name + "." + function.name, module.registry, manifest, asker});
    }
    return std::shared_ptr<PyObject>(Encapsulate(std::move(functions)).release(), &ReleaseFromAnyThread);
  }

  static Error ErrorOfImport(const PythonError& failure, Module& module) {
    if (!failure.matches(PyExc_Exception))
      return {.code = ErrorCode::kOutOfResources, .cause = HoldInterruption(failure), .remedy = "call again"};
    if (TypeName(failure.value()) != "Refusal")
      return {.code = ErrorCode::kInitFailed,
              .cause = TypeName(failure.value()) + ": " + Printable(failure.value()),
              .remedy = "remove that cause, then call retry"};
    const Object fields = failure.value().attr("args");
    module.file = BytesOfPath(ItemOf(fields, 3));
    Error error{.code = ErrorCode::kInitFailed,
                .cause = Printable(ItemOf(fields, 1)),
                .remedy = Printable(ItemOf(fields, 2))};
    for (const ErrorCode code :
         {ErrorCode::kLibraryMissing, ErrorCode::kManifestMismatch, ErrorCode::kUnreachableDuringInit}) {
      if (ItemOf(fields, 0).equals(ErrorCodeName(code))) error.code = code;
    }
    kept->failed_imports.set(module.manifest.name, Tuple(error.cause, failure.value().attr("__cause__")));
    return error;
  }

  static std::string Printable(Ref object) {
    return std::string(BytesOf(Str(object).call("encode", "utf-8", "backslashreplace")));
  }
  static std::string BytesOfPath(Ref path) {
    return std::string(BytesOf(Checked(PyUnicode_EncodeFSDefault(path.ptr()))));
  }

  const std::shared_ptr<PyObject> owner_;
};

}  // namespace

std::shared_ptr<Interpreter> NewInterpreter(Ref owner) { return std::make_shared<PythonInterpreter>(owner); }

Object RunningPlugin(Ref) { return Running::innermost != nullptr ? Object(Running::innermost) : None(); }

bool IsSimple(const Signature& signature) {
  auto simple = [](const Type& type) { return (type.kinds & ~detail::kObjectKinds) == 0; };
  return simple(signature.result) && std::ranges::all_of(signature.parameters, simple, &Parameter::type);
}

Object CallDirectly(const DynamicFunction& function, const Signature& signature, PyObject* const* args) {
  struct Call {
    std::span<PyObject* const> args;
    Object result{};
  } call{{args, signature.parameters.size()}};
  for (size_t i = 0; i < call.args.size(); ++i) {
    if (!FitsAsItIs(args[i], signature.parameters[i].type)) return {};
  }
  function.RunIfInterpreted(
      [](void* data, void* user) {
        auto& [given, result] = *static_cast<Call*>(data);
        const auto& callee = *static_cast<const PythonFunction*>(user);
        const Running running(callee.asker);
        result = Checked(CallWith(callee.callable, given));
        if (FitsAsItIs(result.ptr(), callee.signature->result)) return;
        try {
          result = ObjectMaker{}.Make(callee.ReadResult(result, nullptr).raw(), callee.signature->result);
        } catch (const Exception& unfit) {
          const Manifest& plugin = callee.manifest;
          Raise(Error{unfit.error().code,
                      callee.name + ": " + unfit.what(),
                      plugin.name,
                      plugin.file,
                      unfit.what(),
                      "",
                      {plugin.name}});
        }
      },
      &call);
  return std::move(call.result);
}

}  // namespace lazyplug::python
