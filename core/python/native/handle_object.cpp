#include "handle_object.hpp"

#include <nanobind/stl/string.h>

#include "function_object.hpp"

namespace lazyplug::python {
namespace {

std::string HandleTypeName(const HeldHandle& handle) {
  const char* name = handle.raw().as.handle->type->name;
  return name != nullptr ? name : "";
}

}  // namespace

nb::handle HeldHandle::Method() {
  if (!method_) {
    const char* name = raw().as.handle->type->call;
    if (name == nullptr) {
      Raise(PyExc_TypeError, "a handle of type '" + HandleTypeName(*this) + "' is not callable");
    }
    nb::object method = NewFunction(Take(origin_.CallOf(raw())), name);
    if (!method_) method_ = std::move(method);  // allocating may have let another thread in
  }
  return method_;
}

void BindHandle(nb::module_& module) {
  nb::class_<HeldHandle> type(module, "Handle", nb::is_final(), nb::is_weak_referenceable(),
                              "An object that lives in a plugin. Pass it back to the plugin, or call it.");
  type.attr("__module__") = "lazyplug";
  type.def_prop_ro("type_name", [](const HeldHandle& self) { return FromText(HandleTypeName(self)); })
      .def("__call__", [](nb::pointer_and_handle<HeldHandle> self, const nb::args& args,
                          const nb::kwargs& keywords) { return self.p->Method()(self.h, *args, **keywords); })
      .def(
          "__eq__",
          [](const HeldHandle& a, const HeldHandle& b) { return a.raw().as.handle == b.raw().as.handle; },
          nb::is_operator())
      .def("__hash__",
           [](const HeldHandle& self) { return reinterpret_cast<intptr_t>(self.raw().as.handle); })
      .def("__copy__", [](nb::handle self) { return self; })
      .def("__reduce__",
           [](const HeldHandle& self) {
             Raise(PyExc_TypeError,
                   "cannot pickle a handle of type '" + HandleTypeName(self) +
                       "', which lives in this process's plugin; send what it was made from");
           })
      .def("__repr__",
           [](const HeldHandle& self) { return FromText("<lazyplug.Handle " + HandleTypeName(self) + ">"); });
}

}  // namespace lazyplug::python
