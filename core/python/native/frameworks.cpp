#include "frameworks.hpp"

#include <algorithm>
#include <array>

#include "binding.hpp"
#include "tensor_object.hpp"
#include "torch_shortcuts.hpp"

namespace lazyplug::python {
namespace {

bool IsKindOf(Ref type, Ref module, const char* name) {
  if (!module || !PyModule_Check(module.ptr())) return false;
  // Not getattr, which would run a module that a lazy loader has left in sys.modules.
  const Object base = LookUp(PyModule_GetDict(module.ptr()), FromText(name));
  return base && PyType_Check(base.ptr()) &&
         PyType_IsSubtype(reinterpret_cast<PyTypeObject*>(type.ptr()),
                          reinterpret_cast<PyTypeObject*>(base.ptr())) != 0;
}

const dlpack::ExchangeApi* ExchangeApiOf(Ref type) {
  const Object capsule = type.attr_if_any("__dlpack_c_exchange_api__");
  if (PyCapsule_IsValid(capsule.ptr(), dlpack::ExchangeApi::kCapsule) == 0) return nullptr;
  const auto* api = static_cast<const dlpack::ExchangeApi*>(
      PyCapsule_GetPointer(capsule.ptr(), dlpack::ExchangeApi::kCapsule));
  while (api != nullptr && api->version.major != dlpack::kMajorVersion) api = api->older;
  return api;
}

TypeFacts ExamineType(Ref type) {
  TypeFacts facts;
  const Object numpy = LoadedModule(kept->numpy);
  facts.numpy_scalar = IsKindOf(type, numpy, "generic");
  facts.numpy_bool = facts.numpy_scalar && IsKindOf(type, numpy, "bool_");
  if (facts.numpy_scalar || IsKindOf(type, numpy, "ndarray")) {
    facts.framework = Framework::kNumpy;
    facts.masked = IsKindOf(type, LoadedModule(FromText("numpy.ma")), "MaskedArray");
  } else if (IsKindOf(type, LoadedModule(kept->torch), "Tensor")) {
    facts.framework = Framework::kTorch;
    facts.exchange = ExchangeApiOf(type);
  } else {
    facts.array_api = static_cast<bool>(type.attr_if_any("__array_namespace__"));
  }
  return facts;
}

TypeFacts FactsOfType(Ref type) {
  // Each entry holds its type, so that the address cannot come to mean another.
  struct Entry {
    Ref type;
    TypeFacts facts;
  };
  static constinit std::array<Entry, 8> cache;
  static size_t oldest = 0;
  {
    const InPlaceOfGil lock;
    for (const Entry& entry : cache) {
      if (entry.type.is(type)) return entry.facts;
    }
  }
  const TypeFacts facts = ExamineType(type);
  Object dropped;  // after the lock
  const InPlaceOfGil lock;
  dropped = Object::Steal(
      std::exchange(cache[oldest++ % cache.size()], {Object(type).release(), facts}).type.ptr());
  return facts;
}

Object ToTorch(const OwnedTensor& tensor) {
  const Object torch = LoadedModule(kept->torch);
  // PyTorch has no read-only tensors, and aborts on a negative stride.
  if (!torch || tensor.read_only() ||
      std::ranges::any_of(tensor.strides(), [](int64_t s) { return s < 0; })) {
    return {};
  }
  const dlpack::ExchangeApi* api = FactsOfType(torch.attr(kept->tensor)).exchange;
  if (api == nullptr) return torch.call("from_dlpack", Class<OwnedTensor>::New(tensor));
  void* object = nullptr;
  if (api->object_from_managed(tensor.Export(), &object) != 0) RaisePending();
  return Object::Steal(static_cast<PyObject*>(object));
}

// JAX, unless told otherwise, cuts 64-bit numbers down to 32 without a word.
Object ToLibraryOf(Ref like, Ref tensor) {
  try {
    const Object library = like.call("__array_namespace__");
    Object array = library.call("from_dlpack", tensor);
    if (array.attr("dtype").equals(library.attr(tensor.attr("dtype")))) return array;
  } catch (const PythonError& refusal) {
    if (!refusal.matches(PyExc_Exception)) throw;
  }
  return {};
}

}  // namespace

TypeFacts FactsOf(Ref object) { return FactsOfType(object.type()); }

void MarkWritten(Ref tensors) {
  const auto count = static_cast<size_t>(PyList_Size(tensors.ptr()));
  const auto item = [&](size_t i) { return Ref(PyList_GetItem(tensors.ptr(), static_cast<Py_ssize_t>(i))); };
  if (const TorchShortcuts* torch =
          count >= TorchShortcuts::kLongList ? TorchShortcuts::Find(item(0)) : nullptr) {
    size_t done = 0;
    for (; done < count && torch->IsPlain(item(done)); ++done) torch->MarkWritten(item(done));
    if (done == count) return;
    Checked(PyList_SetSlice(tensors.ptr(), 0, static_cast<Py_ssize_t>(done), nullptr));
  }
  try {
    if (const Object graph = LoadedModule(kept->graph)) graph.call(kept->increment_version, tensors);
  } catch (const PythonError& refusal) {
    // An old PyTorch has no such function, or one that takes no list.
    if (!refusal.matches(PyExc_Exception)) throw;
  }
}

Object ToNumpy(Ref tensor) {
  const OwnedTensor& owned = Class<OwnedTensor>::Of(tensor);
  const Object numpy = LoadedModule(kept->numpy);
  if (!numpy) return {};
  if (BufferFormat(owned.dtype()) != nullptr) return numpy.call(kept->asarray, tensor);
  const Object ml_dtypes = LoadedModule(FromText("ml_dtypes"));
  if (owned.dtype() != kBfloat16 || !ml_dtypes) return {};
  return ToNumpy(Class<OwnedTensor>::New(owned.As(kUint16))).call("view", ml_dtypes.attr("bfloat16"));
}

Object FromTensor(const lazyplug_value& tensor, Ref like) {
  const TypeFacts facts = like ? FactsOf(like) : TypeFacts();
  OwnedTensor owned(tensor);
  if (facts.framework == Framework::kTorch) {
    if (Object converted = ToTorch(owned)) return converted;
  }
  Object object = Class<OwnedTensor>::New(std::move(owned));
  Object converted;
  if (facts.framework == Framework::kNumpy) converted = ToNumpy(object);
  if (facts.array_api) converted = ToLibraryOf(like, object);
  return converted ? std::move(converted) : std::move(object);
}

}  // namespace lazyplug::python
