#include "function_object.hpp"

#include <atomic>
#include <memory>
#include <optional>

#include "binding.hpp"
#include "call.hpp"

namespace lazyplug::python {
namespace {

struct FunctionTarget {
  std::optional<EndsWithoutGil<Registry>> registry;
  std::string name;
  std::atomic<const Callee*> callee{nullptr};  // owned, and set once

  ~FunctionTarget() { delete callee; }

  const Callee& Find() {
    if (callee == nullptr) {
      const DynamicFunction function = Take(registry->FindFunction(name));
      const Manifest& manifest = *Take(registry->FindManifest(name.substr(0, name.find('.'))));
      auto found = std::make_unique<const Callee>(function, name, !manifest.python.empty());
      if (const Callee* none = nullptr; callee.compare_exchange_strong(none, found.get()))
        return *found.release();
    }
    return *callee;
  }
};

struct FunctionObject {
  PyObject ob_base;
  Vectorcall vectorcall;
  FunctionTarget* target;
  PyObject* home;
  PyObject* dict;  // __name__, __doc__ and the like
  PyObject* weak_references;
};

PyTypeObject* function_type = nullptr;

FunctionObject& AsFunction(PyObject* self) { return *reinterpret_cast<FunctionObject*>(self); }

PyObject* CallFunction(PyObject* self, PyObject* const* args, size_t count, PyObject* keywords) {
  return AtBorder(
      [&] { return AsFunction(self).target->callee.load()->Call(args, PositionalCount(count), keywords); });
}

// Stands in for CallFunction until a call has succeeded.
PyObject* CallFunctionFirst(PyObject* self, PyObject* const* args, size_t count, PyObject* keywords) {
  return AtBorder([&] {
    FunctionObject& function = AsFunction(self);
    Object result = function.target->Find().Call(args, PositionalCount(count), keywords);
    __atomic_store_n(&function.vectorcall, &CallFunction, __ATOMIC_RELEASE);
    if (function.home != nullptr) Ref(function.home).call("on_call");
    return result;
  });
}

Ref HomeOf(PyObject* self) {
  if (AsFunction(self).home == nullptr) Raise(PyExc_TypeError, "this function belongs to no module");
  return AsFunction(self).home;
}

// For `function.__call__(...)`, which is no vectorcall.
Object CallFunctionWithTuple(Ref self, Ref args, Ref keywords) {
  const Object names = keywords ? TupleOf(keywords) : Tuple();
  const Object values = keywords ? TupleOf(keywords.call("values")) : Tuple();
  std::vector<PyObject*> all;
  for (const Ref part : {args, Ref(values)}) ForEach(part, [&](Ref item) { all.push_back(item.ptr()); });
  return Checked(AsFunction(self.ptr()).vectorcall(self.ptr(), all.data(), SizeOf(args), names.ptr()));
}

Object GetFunctionSignature(Ref self) {
  // inspect expects a ValueError where there is no signature to be had.
  FunctionTarget& target = *AsFunction(self.ptr()).target;
  if (target.callee == nullptr) {
    if (auto found = target.registry->FindFunction(target.name); !found)
      Raise(PyExc_ValueError, found.error().message);
  }
  const Object method = HomeOf(self.ptr()).attr("signature");
  return Call(method, target.Find().Describe(), {});
}

Object ReduceFunction(Ref self) {
  return HomeOf(self.ptr()).call("reduce_function", AsFunction(self.ptr()).target->name);
}

Object ReprFunction(Ref self) {
  return FromText("<plugin function " + AsFunction(self.ptr()).target->name + ">");
}

// Like a built-in function it does not bind, but inspect and pydoc count only descriptors as routines.
PyObject* GetFunctionUnbound(PyObject* self, PyObject*, PyObject*) { return Py_NewRef(self); }

int TraverseFunction(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  Py_VISIT(AsFunction(self).home);
  Py_VISIT(AsFunction(self).dict);
  return 0;
}

int ClearFunction(PyObject* self) {
  Py_CLEAR(AsFunction(self).home);
  Py_CLEAR(AsFunction(self).dict);
  return 0;
}

void DeallocateFunction(PyObject* self) {
  const Ref type = Ref(self).type();
  PyObject_GC_UnTrack(self);
  if (AsFunction(self).weak_references != nullptr) PyObject_ClearWeakRefs(self);
  ClearFunction(self);
  delete AsFunction(self).target;
  PyObject_GC_Del(self);
  Py_DECREF(type.ptr());
}

Object AllocateFunction(std::unique_ptr<FunctionTarget> target, Ref home) {
  Object object = Checked(PyType_GenericAlloc(function_type, 0));
  FunctionObject& function = AsFunction(object.ptr());
  function.vectorcall = &CallFunctionFirst;
  function.target = target.release();
  function.home = Object(home).release();
  return object;
}

}  // namespace

Object NewFunction(Registry registry, std::string name, Ref home) {
  return AllocateFunction(std::make_unique<FunctionTarget>(std::move(registry), std::move(name)), home);
}

Object NewFunction(const DynamicFunction& function, std::string name) {
  auto target = std::make_unique<FunctionTarget>(std::nullopt, name);
  target->callee = new Callee(function, std::move(name));
  return AllocateFunction(std::move(target), {});
}

void BindFunction(Ref module) {
  static PyMemberDef members[] = {
      {"__vectorcalloffset__", T_PYSSIZET, offsetof(FunctionObject, vectorcall), READONLY},
      {"__dictoffset__", T_PYSSIZET, offsetof(FunctionObject, dict), READONLY},
      {"__weaklistoffset__", T_PYSSIZET, offsetof(FunctionObject, weak_references), READONLY},
      {}};
  static PyGetSetDef properties[] = {Property<&GetFunctionSignature>("__signature__"),
                                     {"__dict__", &PyObject_GenericGetDict, &PyObject_GenericSetDict},
                                     {}};
  static PyMethodDef methods[] = {Method<&ReduceFunction>("__reduce__"), {}};
  static char doc[] = "A function of a plugin. The first call loads the plugin.";
  static PyType_Slot slots[] = {Slot(Py_tp_call, &Exposed<&CallFunctionWithTuple, PyObject*, PyObject*>),
                                Slot(Py_tp_clear, &ClearFunction),
                                Slot(Py_tp_dealloc, &DeallocateFunction),
                                Slot(Py_tp_descr_get, &GetFunctionUnbound),
                                Slot(Py_tp_doc, doc),
                                Slot(Py_tp_getset, properties),
                                Slot(Py_tp_members, members),
                                Slot(Py_tp_methods, methods),
                                Slot(Py_tp_repr, reprfunc{&Exposed<&ReprFunction>}),
                                Slot(Py_tp_traverse, &TraverseFunction),
                                {}};
  static PyType_Spec spec = {"lazyplug.Function", sizeof(FunctionObject), 0,
                             Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | kHasVectorcall |
                                 Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
                             slots};
  function_type = reinterpret_cast<PyTypeObject*>(Checked(PyType_FromSpec(&spec)).release());
  Checked(PyModule_AddType(module.ptr(), function_type));
}

}  // namespace lazyplug::python
