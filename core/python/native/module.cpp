#include <lazyplug/detail/openmp.hpp>
#include <lazyplug/registry.hpp>

#include "binding.hpp"
#include "callback_object.hpp"
#include "function_object.hpp"
#include "handle_object.hpp"
#include "interpreter.hpp"
#include "log_queue.hpp"
#include "registry_object.hpp"
#include "tensor_object.hpp"
#include "with_gil.hpp"

namespace lazyplug::python {
namespace {

void AtExit() {
  WithGil::StopGuests();
  StopLogging();
  PrepareForExit();
}

Object BorrowThreads(Ref, Ref count) {
  detail::BorrowOpenMpThreads(static_cast<unsigned>(IntegerOf(count)));
  return None();
}

Object MakeModule() {
  // In one phase, so that importing it again does not set up its process-wide state again.
  static PyModuleDef definition{PyModuleDef_HEAD_INIT, "lazyplug._native", nullptr, -1};
  Object module = Checked(PyModule_Create(&definition));
#ifdef Py_GIL_DISABLED
  Checked(PyUnstable_Module_SetGIL(module.ptr(), Py_MOD_GIL_NOT_USED));
#endif
  kept = new Kept;
  BindFunction(module);
  BindHandle(module);
  BindCallback(module);
  BindTensor(module);
  BindRegistry(module);
  static PyMethodDef functions[] = {Method<&BorrowThreads>("borrow_threads"), {}};
  Checked(PyModule_AddFunctions(module.ptr(), functions));
  WithGil::Start();
  Import("atexit").call("register", NewHook<&AtExit>());
  return module;
}

}  // namespace
}  // namespace lazyplug::python

// NOLINTNEXTLINE(bugprone-reserved-identifier)
PyMODINIT_FUNC PyInit__native() { return lazyplug::python::AtBorder(&lazyplug::python::MakeModule); }
