#include "tensor_argument.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>
#include <string_view>

#include "binding.hpp"
#include "device_call.hpp"
#include "tensor_object.hpp"
#include "torch_shortcuts.hpp"

namespace lazyplug::python {
namespace {

static_assert(std::endian::native == std::endian::little);

std::optional<uint8_t> DTypeCodeOf(std::string_view format) {
  if (format == "Zf" || format == "Zd") return LAZYPLUG_DTYPE_COMPLEX;
  if (format.size() != 1) return std::nullopt;
  // clang-format off
  switch (format[0]) {
    case 'e': case 'f': case 'd': return LAZYPLUG_DTYPE_FLOAT;
    case 'b': case 'h': case 'i': case 'l': case 'q': case 'n': return LAZYPLUG_DTYPE_INT;
    case 'B': case 'H': case 'I': case 'L': case 'Q': case 'N': case 'c': return LAZYPLUG_DTYPE_UINT;
    case '?': return LAZYPLUG_DTYPE_BOOL;
    default: return std::nullopt;
  }
  // clang-format on
}

[[noreturn]] void RefuseDType(Ref object, std::string_view format, const Place& place) {
  const Object dtype = object.attr_if_any("dtype");
  const std::string name =
      !dtype ? "buffer format '" + std::string(format) + "'" : "dtype " + std::string(TextOf(Str(dtype)));
  std::string message = place.ToString() + " has " + name + ", which no plugin can take";
  if (name.starts_with("dtype float8")) message += "; pass its codes, with .view('uint8')";
  if (name.starts_with("dtype torch.float8")) message += "; pass its codes, with .view(torch.uint8)";
  Raise(PyExc_TypeError, message);
}

lazyplug_dtype DTypeOfBuffer(Ref object, const Py_buffer& buffer, const Place& place) {
  std::string_view format = buffer.format != nullptr ? buffer.format : "B";
  const char order = format.empty() ? '\0' : format[0];
  const bool big_endian = order == '>' || order == '!';
  if (big_endian || order == '@' || order == '=' || order == '<' || order == '^') format.remove_prefix(1);
  // A long double is a double on Windows and on Apple silicon.
  if (format == "g" && buffer.itemsize == sizeof(double)) format = "d";
  if (format == "Zg" && buffer.itemsize == 2 * sizeof(double)) format = "Zd";
  const std::optional<uint8_t> code = DTypeCodeOf(format);
  if (!code || buffer.itemsize < 1 || buffer.itemsize > 16) RefuseDType(object, format, place);
  // ctypes calls a union or a packed structure "B", whatever its size.
  if (format == "B" && buffer.itemsize != 1) {
    Raise(PyExc_TypeError, place.ToString() + " holds records of " + std::to_string(buffer.itemsize) +
                               " bytes, not numbers; pass one field's values");
  }
  if (big_endian && buffer.itemsize > 1) {
    Raise(PyExc_TypeError, place.ToString() +
                               " has big-endian byte order; convert it, as with "
                               "x.astype(x.dtype.newbyteorder('='))");
  }
  return {*code, static_cast<uint8_t>(buffer.itemsize * 8), 1};
}

// One field of an array of records has strides that are not a whole number of elements.
bool HasWholeStrides(const Py_buffer& buffer) {
  for (int axis = 0; buffer.strides != nullptr && buffer.len != 0 && axis < buffer.ndim; ++axis) {
    if (buffer.shape[axis] > 1 && buffer.strides[axis] % buffer.itemsize != 0) return false;
  }
  return true;
}

[[gnu::cold]] void* RowMajorCopy(Ref object, bool writable, const Place& place, Scratch& scratch) {
  if (writable) {
    Raise(PyExc_ValueError,
          place.ToString() + " has a stride that is not a whole number of elements; pass a copy");
  }
  return PyBytes_AsString(scratch.Keep(Checked(PyBytes_FromObject(object.ptr()))).ptr());
}

lazyplug_tensor FromBuffer(Ref object, const Py_buffer& buffer, bool writable, const Place& place,
                           Scratch& scratch) {
  const lazyplug_dtype dtype = DTypeOfBuffer(object, buffer, place);
  const bool copied = !HasWholeStrides(buffer);
  auto* strides = scratch.New<int64_t>(buffer.ndim);
  uint64_t row_major = 1;
  for (int axis = buffer.ndim; axis-- > 0; row_major *= static_cast<uint64_t>(buffer.shape[axis])) {
    const bool dense = copied || buffer.strides == nullptr || buffer.shape[axis] <= 1 || buffer.len == 0;
    strides[axis] = dense ? static_cast<int64_t>(row_major) : buffer.strides[axis] / buffer.itemsize;
  }
  return {.data = copied ? RowMajorCopy(object, writable, place, scratch) : buffer.buf,
          .device_type = LAZYPLUG_DEVICE_CPU,
          .ndim = buffer.ndim,
          .dtype = dtype,
          .shape = reinterpret_cast<const int64_t*>(buffer.shape),
          .strides = strides,
          .flags = buffer.readonly != 0 ? uint64_t{LAZYPLUG_TENSOR_READ_ONLY} : 0};
}

// NumPy exports no dtype of ml_dtypes, so bfloat16 goes as its bits.
lazyplug_tensor FromForeignNumpyDType(Ref array, bool writable, const Place& place, Scratch& scratch) {
  const Object dtype = array.attr("dtype");
  if (!dtype.attr("name").equals("bfloat16") || !dtype.attr("isnative").truth()) {
    RefuseDType(array, "", place);
  }
  const Object view = array.call("view", "uint16");
  const Py_buffer* bits = scratch.Buffer(view, PyBUF_RECORDS_RO);
  if (bits == nullptr) RaisePending();
  lazyplug_tensor tensor = FromBuffer(view, *bits, writable, place, scratch);
  tensor.dtype.code = LAZYPLUG_DTYPE_BFLOAT;
  return tensor;
}

[[noreturn]] void RefuseNoMemory(const Place& place) {
  Raise(PyExc_ValueError, place.ToString() + " has no memory behind it; pass a plain dense tensor");
}

bool IsHostMemory(int64_t device_type) {
  return device_type == LAZYPLUG_DEVICE_CPU || device_type == dlpack::kCudaHost ||
         device_type == dlpack::kRocmHost;
}

// Copies the layout, which another thread could change under the plugin once the GIL is released.
lazyplug_tensor FromDlTensor(const dlpack::Tensor& source, const Place& place, Scratch& scratch) {
  if (source.ndim < 0) Raise(PyExc_ValueError, place.ToString() + " has a negative number of dimensions");
  lazyplug_tensor tensor{};
  std::memcpy(&tensor, &source, sizeof(source));
  const auto ndim = static_cast<size_t>(source.ndim);
  auto* shape = scratch.New<int64_t>(2 * ndim);
  int64_t* strides = shape + ndim;
  uint64_t count = 1;
  for (size_t axis = ndim; axis-- > 0; count *= static_cast<uint64_t>(shape[axis])) {
    shape[axis] = source.shape[axis];
    strides[axis] = source.strides != nullptr ? source.strides[axis] : static_cast<int64_t>(count);
  }
  if (IsHostMemory(source.device_type)) tensor.device_type = LAZYPLUG_DEVICE_CPU;
  tensor.shape = shape;
  tensor.strides = strides;
  if (source.data == nullptr && count != 0 && tensor.device_type == LAZYPLUG_DEVICE_CPU) {
    RefuseNoMemory(place);
  }
  return tensor;
}

[[noreturn]] void RefuseExport(const Place& place) {
  RaiseFromPending(PyExc_ValueError, place.ToString() + " cannot be shared as a dense tensor");
}

Object CallDlpack(Ref object, Ref method, const Place& place, Scratch& scratch) {
  try {
    const Object where = object.attr_if_any("__dlpack_device__");
    if (where && !IsHostMemory(IntegerOf(ItemOf(TupleOf(where()), 0))))
      return CallerFor(object, scratch).call("export", object);
  } catch (const PythonError& refusal) {
    refusal.restore();
    RefuseExport(place);
  }
  PyObject* capsule = PyObject_Call(method.ptr(), Tuple().ptr(),
                                    Dict().set(kept->max_version, Tuple(dlpack::kMajorVersion, 0)).ptr());
  if (capsule == nullptr && PyErr_ExceptionMatches(PyExc_TypeError) != 0) {  // older than DLPack 1.0
    PyErr_Clear();
    capsule = PyObject_CallNoArgs(method.ptr());
  }
  if (capsule == nullptr) RefuseExport(place);
  return Object::Steal(capsule);
}

template <class Managed>
const Managed* OpenCapsule(Ref capsule) {
  if (PyCapsule_IsValid(capsule.ptr(), Managed::kCapsule) == 0) return nullptr;
  return static_cast<const Managed*>(PyCapsule_GetPointer(capsule.ptr(), Managed::kCapsule));
}

// The capsule is left unconsumed, so it frees the tensor itself after the call.
lazyplug_tensor FromDlpack(Ref object, Ref method, bool writable, const Place& place, Scratch& scratch) {
  const Ref capsule = scratch.Keep(CallDlpack(object, method, place, scratch));
  if (const auto* legacy = OpenCapsule<dlpack::Legacy>(capsule)) {
    // It has no flag to say that it may be written, and JAX's may not.
    lazyplug_tensor tensor = FromDlTensor(legacy->tensor, place, scratch);
    tensor.flags = LAZYPLUG_TENSOR_READ_ONLY;
    return tensor;
  }
  const auto* managed = OpenCapsule<dlpack::Versioned>(capsule);
  if (managed == nullptr || managed->version.major != dlpack::kMajorVersion) {
    Raise(PyExc_TypeError, place.ToString() + " has a __dlpack__ that returned no unused DLPack 1.x capsule");
  }
  if (writable && (managed->flags & dlpack::kCopied) != 0) {
    Raise(PyExc_ValueError, place.ToString() + " exports only a copy of itself, so it cannot be written to");
  }
  lazyplug_tensor tensor = FromDlTensor(managed->tensor, place, scratch);
  if ((managed->flags & dlpack::kReadOnly) != 0) tensor.flags = LAZYPLUG_TENSOR_READ_ONLY;
  return tensor;
}

// A view of a storage that was freed, or never had memory, points to null plus its offset.
bool IsOffsetFromNull(Ref object, const lazyplug_tensor& tensor) {
  constexpr uintptr_t kAboveAnyOffset = uintptr_t{1} << 40;
  const uintptr_t address = reinterpret_cast<uintptr_t>(tensor.data) + tensor.byte_offset;
  if (address >= kAboveAnyOffset) return false;
  return address ==
             static_cast<uintptr_t>(IntegerOf(object.call("storage_offset"))) * (tensor.dtype.bits / 8U) &&
         std::find(tensor.shape, tensor.shape + tensor.ndim, 0) == tensor.shape + tensor.ndim;
}

bool IsGradEnabled() { return LoadedModule(kept->torch).call("is_grad_enabled").is(Py_True); }

// A view does not make another library's stream wait for PyTorch's.
bool CanView(const dlpack::ExchangeApi* api, const Scratch& scratch) {
  return api != nullptr && api->view_of_object != nullptr &&
         (!scratch.device_caller || scratch.device_caller_is_torch);
}

// PyTorch exports the memory of a lazily negated or conjugated view as if it held the view's values.
lazyplug_tensor FromTorch(Ref object, const dlpack::ExchangeApi* api, bool writable, const Place& place,
                          Scratch& scratch) {
  if (object.attr(kept->requires_grad).is(Py_True)) {
    if (IsGradEnabled()) {
      Raise(PyExc_ValueError, place.ToString() +
                                  " has requires_grad=True, and plugins record no gradient; pass "
                                  "x.detach(), or call under torch.no_grad()");
    }
    object = scratch.Keep(object.call("detach"));
  }
  if (object.call(kept->is_neg).is(Py_True)) {
    Raise(PyExc_ValueError, place.ToString() + " has its negative bit set; pass x.resolve_neg()");
  }
  lazyplug_tensor tensor;
  if (CanView(api, scratch)) {
    dlpack::Tensor view;
    if (api->view_of_object(object.ptr(), &view) != 0) RefuseExport(place);
    tensor = FromDlTensor(view, place, scratch);
    if (tensor.device_type != LAZYPLUG_DEVICE_CPU) CallerFor(object, scratch);
  } else {
    tensor = FromDlpack(object, object.attr(kept->dlpack), writable, place, scratch);
    tensor.flags = 0;  // PyTorch has no read-only tensors, however old its capsule
  }
  if (IsOffsetFromNull(object, tensor)) RefuseNoMemory(place);
  if (tensor.dtype.code > LAZYPLUG_DTYPE_BOOL) RefuseDType(object, "", place);
  if (tensor.dtype.code == LAZYPLUG_DTYPE_COMPLEX && object.call(kept->is_conj).is(Py_True)) {
    Raise(PyExc_ValueError, place.ToString() + " has its conjugate bit set; pass x.resolve_conj()");
  }
  return tensor;
}

std::optional<lazyplug_tensor> FromAnyTensor(Ref object, const TypeFacts& facts, bool writable,
                                             const Place& place, Scratch& scratch) {
  if (facts.framework == Framework::kTorch)
    return FromTorch(object, facts.exchange, writable, place, scratch);
  if (const OwnedTensor* ours = Class<OwnedTensor>::If(object)) return ours->raw();
  // A scalar's own buffer can be its bytes, whatever its dtype.
  if (facts.numpy_scalar && !writable) object = scratch.Keep(object.call("__array__"));
  if (GetBufferOf(object.ptr()) != nullptr) {
    if (const Py_buffer* buffer = scratch.Buffer(object, PyBUF_RECORDS_RO)) {
      return FromBuffer(object, *buffer, writable, place, scratch);
    }
    if (facts.framework == Framework::kNumpy) {
      PyErr_Clear();
      return FromForeignNumpyDType(object, writable, place, scratch);
    }
    const PythonError refusal;
    if (!object.attr_if_any(kept->dlpack)) {
      refusal.restore();
      RefuseExport(place);
    }
  }
  const Object method = object.attr_if_any(kept->dlpack);
  if (!method || method.is_none()) return std::nullopt;
  return FromDlpack(object, method, writable, place, scratch);
}

// False for whatever else is wrong with a tensor, which the runtime reports.
bool IsMerelyMisaligned(const lazyplug_tensor& tensor) {
  const size_t alignment = tensor.dtype.bits / (tensor.dtype.code == LAZYPLUG_DTYPE_COMPLEX ? 16U : 8U);
  const uintptr_t address = reinterpret_cast<uintptr_t>(tensor.data) + tensor.byte_offset;
  return (address & (alignment - 1)) != 0 && alignment != 0 && tensor.device_type == LAZYPLUG_DEVICE_CPU &&
         tensor.dtype.lanes == 1 && tensor.ndim <= PyBUF_MAX_NDIM &&
         std::all_of(tensor.shape, tensor.shape + tensor.ndim, [](int64_t extent) { return extent > 0; });
}

[[gnu::cold]] lazyplug_tensor AlignedCopy(const lazyplug_tensor& tensor, Scratch& scratch) {
  const OwnedTensor copy = CopyOf(OwnedTensor({LAZYPLUG_TENSOR, 0, {.tensor = &tensor}}));
  scratch.Keep(Class<OwnedTensor>::New(copy));
  return copy.raw();
}

}  // namespace

const TensorArgument* ViewTensor(Ref object, const TypeFacts& facts, bool writable, const Place& place,
                                 Scratch& scratch) {
  std::optional<lazyplug_tensor> tensor = FromAnyTensor(object, facts, writable, place, scratch);
  if (!tensor) return nullptr;
  // Arrays that Dask or pickle rebuild inside a message lie wherever the message put them.
  if (!writable && IsMerelyMisaligned(*tensor)) tensor = AlignedCopy(*tensor, scratch);
  return new (scratch.New<TensorArgument>()) TensorArgument{*tensor, object.ptr()};
}

bool ViewTorchTensors(Ref tuple, const Place& place, Scratch& scratch, lazyplug_value* items) {
  const size_t count = SizeOf(tuple);
  if (count < TorchShortcuts::kLongList) return false;
  const dlpack::ExchangeApi* api = FactsOf(ItemOf(tuple, 0)).exchange;
  const TorchShortcuts* torch = CanView(api, scratch) ? TorchShortcuts::Find(ItemOf(tuple, 0)) : nullptr;
  if (torch == nullptr) return false;
  const bool records_gradients = IsGradEnabled();
  auto* arguments = scratch.New<TensorArgument>(count);
  for (size_t i = 0; i < count; ++i) {
    const Ref object = ItemOf(tuple, i);
    if (!torch->IsPlain(object) || torch->IsNeg(object) || (records_gradients && torch->RequiresGrad(object)))
      return false;
    dlpack::Tensor view;
    if (!torch->View(object, view) || view.dtype.code >= LAZYPLUG_DTYPE_COMPLEX) return false;
    const lazyplug_tensor& tensor =
        (new (arguments + i) TensorArgument{FromDlTensor(view, place.Item(i), scratch), object.ptr()})
            ->tensor;
    if (IsOffsetFromNull(object, tensor) || IsMerelyMisaligned(tensor)) return false;
    if (tensor.device_type != LAZYPLUG_DEVICE_CPU && !scratch.device_caller) CallerFor(object, scratch);
    items[i] = {LAZYPLUG_TENSOR, 0, {.tensor = &tensor}, 0, nullptr};
  }
  return true;
}

}  // namespace lazyplug::python
