#include "tensor_object.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <memory>
#include <optional>
#include <vector>

#include "binding.hpp"
#include "frameworks.hpp"

namespace lazyplug::python {
namespace {

using TensorClass = Class<OwnedTensor>;

struct KnownDType {
  DType dtype;
  const char* format;
};

// NumPy gives a size to `long` if it can. That has 32 bits on Windows.
constexpr bool kLongIs64 = sizeof(long) == sizeof(int64_t);

constexpr KnownDType kKnownDTypes[] = {
    {kFloat32, "f"},
    {kUint8, "B"},
    {kInt8, "b"},
    {kInt32, kLongIs64 ? "i" : "l"},
    {kFloat64, "d"},
    {kInt64, kLongIs64 ? "l" : "q"},
    {kFloat16, "e"},
    {kBool, "?"},
    {kInt16, "h"},
    {kUint16, "H"},
    {kUint32, kLongIs64 ? "I" : "L"},
    {kUint64, kLongIs64 ? "L" : "Q"},
    {kComplex64, "Zf"},
    {kComplex128, "Zd"},
    {kBfloat16, nullptr},
};
static_assert(sizeof(Py_ssize_t) == sizeof(int64_t));

// Row-major memory of our own, for a copy.
class CopiedTensor : lazyplug_owner {
 public:
  static OwnedTensor Make(DType dtype, std::span<const int64_t> shape, size_t bytes) {
    auto* copy = new CopiedTensor(dtype, shape, bytes);
    const Value value = Value::Adopt({LAZYPLUG_TENSOR, 0, {.tensor = &copy->view_.raw()}, 0, copy});
    return OwnedTensor(value.raw());
  }

 private:
  struct alignas(64) Line {
    std::byte bytes[64];
  };

  CopiedTensor(DType dtype, std::span<const int64_t> shape, size_t bytes)
      : lazyplug_owner{&Retain, &Release},
        lines_(std::make_unique_for_overwrite<Line[]>(bytes / sizeof(Line) + 1)),
        view_(Tensor::View(lines_.get(), dtype, {shape.begin(), shape.end()})) {}

  static void Retain(lazyplug_owner* self) { ++static_cast<CopiedTensor*>(self)->count_; }
  static void Release(lazyplug_owner* self) {
    if (auto* copy = static_cast<CopiedTensor*>(self); --copy->count_ == 0) delete copy;
  }

  std::atomic<size_t> count_{1};
  std::unique_ptr<Line[]> lines_;
  Tensor view_;
};

size_t ByteCount(DType dtype, std::span<const int64_t> shape) {
  if (std::ranges::find(shape, 0) != shape.end()) return 0;
  int64_t count = static_cast<int64_t>(dtype.size());
  for (const int64_t extent : shape) {
    if (__builtin_mul_overflow(count, extent, &count)) Raise(PyExc_MemoryError, "the tensor is too large");
  }
  return static_cast<size_t>(count);
}

// Calls `visit(address, bytes)` on the runs of adjacent elements from `axis` on, in row-major order.
template <class Visit>
void VisitRuns(const OwnedTensor& tensor, size_t axis, char* first, const Visit& visit) {
  const auto size = static_cast<int64_t>(tensor.dtype().size());
  if (axis == tensor.shape().size()) return visit(first, size);
  const int64_t extent = tensor.shape()[axis];
  const int64_t stride = tensor.strides()[axis];
  if (axis + 1 == tensor.shape().size() && stride == 1) return visit(first, size * extent);
  for (int64_t i = 0; i < extent; ++i) VisitRuns(tensor, axis + 1, first + i * stride * size, visit);
}

void Gather(const OwnedTensor& tensor, char* to) {
  VisitRuns(tensor, 0, tensor.first(),
            [&](const char* run, int64_t size) { to = std::copy_n(run, size, to); });
}

Object ToBytes(Ref self) {
  const OwnedTensor& tensor = TensorClass::Of(self);
  const size_t count = ByteCount(tensor.dtype(), tensor.shape());
  Object bytes = Checked(PyBytes_FromStringAndSize(nullptr, static_cast<Py_ssize_t>(count)));
  if (count != 0) Gather(tensor, PyBytes_AsString(bytes.ptr()));
  return bytes;
}

Object GetShape(Ref self) {
  const List extents;
  for (const int64_t extent : TensorClass::Of(self).shape()) extents.append(extent);
  return TupleOf(extents);
}

Object GetDType(Ref self) { return FromText(TensorClass::Of(self).dtype().name()); }
Object GetReadOnly(Ref self) { return ToObject(TensorClass::Of(self).read_only()); }
Object GetDevice(Ref) { return Tuple(int{LAZYPLUG_DEVICE_CPU}, 0); }
Object ReprTensor(Ref self) {
  return FromText("<lazyplug.Tensor {} {}>").call("format", GetDType(self), GetShape(self));
}

Object NewEmptyTensor(Ref) { return TensorClass::NewEmpty(); }

int RefuseConstruction(PyObject*, PyObject*, PyObject*) {
  PyErr_SetString(PyExc_TypeError, "only a plugin makes a lazyplug.Tensor");
  return -1;
}

Object Pickle(Ref self) {
  return Tuple(Import("copyreg").attr("__newobj__"), Tuple(TensorClass::type()),
               Tuple(GetDType(self), GetShape(self), ToBytes(self)));
}

std::optional<OwnedTensor> FromPickledState(Ref state) try {
  const std::string_view name = TextOf(ItemOf(state, 0)), bytes = BytesOf(ItemOf(state, 2));
  std::vector<int64_t> shape;
  ForEach(ItemOf(state, 1), [&](Ref extent) { shape.push_back(IntegerOf(extent)); });
  if (SizeOf(state) != 3 || std::ranges::any_of(shape, [](int64_t n) { return n < 0; })) return std::nullopt;
  for (const KnownDType& known : kKnownDTypes) {
    if (known.dtype.name() != name || ByteCount(known.dtype, shape) != bytes.size()) continue;
    OwnedTensor tensor = CopiedTensor::Make(known.dtype, shape, bytes.size());
    bytes.copy(tensor.first(), bytes.size());
    return tensor;
  }
  return std::nullopt;
} catch (const PythonError& error) {
  if (error.matches(PyExc_MemoryError) || !error.matches(PyExc_Exception)) throw;
  return std::nullopt;
}

Object Unpickle(Ref self, Ref state) {
  std::optional<OwnedTensor> tensor = FromPickledState(state);
  if (!tensor)
    Raise(PyExc_ValueError, "a pickled lazyplug.Tensor is damaged: its dtype, shape and data do not agree");
  // Others may be reading the memory that it has.
  if (const InPlaceOfGil lock; !TensorClass::Held(self)) return TensorClass::Held(self).swap(tensor), None();
  Raise(PyExc_TypeError, "this lazyplug.Tensor has its data already");
}

// `Managed` comes first, so that the deleter's pointer is ours.
template <class Managed>
struct ExportedTensor : Managed {
  explicit ExportedTensor(const OwnedTensor& source) : Managed{}, share(source) {
    std::memcpy(&this->tensor, &share.raw(), sizeof(dlpack::Tensor));
    this->tensor.data = share.first();  // PyTorch takes no offset
    this->tensor.byte_offset = 0;
    this->deleter = [](Managed* self) { delete static_cast<ExportedTensor*>(self); };
  }
  OwnedTensor share;
};

template <class Managed>
Object ToCapsule(Managed* managed) {
  PyObject* capsule = PyCapsule_New(managed, Managed::kCapsule, [](PyObject* self) {
    if (PyCapsule_IsValid(self, Managed::kCapsule) == 0) return;
    auto* unused = static_cast<Managed*>(PyCapsule_GetPointer(self, Managed::kCapsule));
    unused->deleter(unused);
  });
  if (capsule == nullptr) managed->deleter(managed);
  return Checked(capsule);
}

// Takes arguments that are all optional objects, None by default.
template <size_t Count>
std::array<Ref, Count> ParseArguments(Ref args, Ref keywords, const char* format,
                                      std::array<const char*, Count + 1> names) {
  std::array<PyObject*, Count> given;
  given.fill(Py_None);
  const auto parse = [&](auto&... each) {
    if (PyArg_ParseTupleAndKeywords(args.ptr(), keywords.ptr(), format, const_cast<char**>(names.data()),
                                    &each...) == 0)
      RaisePending();
    return std::array<Ref, Count>{each...};
  };
  return std::apply(parse, given);
}

Object ToDlpack(Ref object, Ref args, Ref keywords) {
  const auto [stream, max_version, device, copy] =
      ParseArguments<4>(args, keywords, "|$OOOO:__dlpack__", {"stream", "max_version", "dl_device", "copy"});
  if (!stream.is_none()) Raise(PyExc_ValueError, "a lazyplug.Tensor is on the CPU, which has no streams");
  if (!device.is_none() && !TupleOf(device).equals(GetDevice(object)))
    Raise(PyExc_BufferError, "a lazyplug.Tensor cannot be moved off the CPU");
  const bool copied = copy.truth();
  const OwnedTensor& self = TensorClass::Of(object);
  const OwnedTensor tensor = copied ? CopyOf(self) : self;
  if (!max_version.is_none() && IntegerOf(ItemOf(TupleOf(max_version), 0)) >= dlpack::kMajorVersion) {
    dlpack::Versioned* managed = tensor.Export();
    if (copied) managed->flags |= dlpack::kCopied;
    return ToCapsule(managed);
  }
  if (tensor.read_only())
    Raise(PyExc_BufferError, "a read-only tensor needs max_version=(1, 0) or copy=True");
  return ToCapsule<dlpack::Legacy>(new ExportedTensor<dlpack::Legacy>(tensor));
}

bool IsDense(const OwnedTensor& tensor, bool row_major) {
  const std::span<const int64_t> shape = tensor.shape();
  if (std::ranges::count(shape, 0) > 0) return true;
  int64_t expected = 1;
  for (size_t i = 0; i < shape.size(); ++i) {
    const size_t axis = row_major ? shape.size() - 1 - i : i;
    if (shape[axis] > 1 && tensor.strides()[axis] != expected) return false;
    expected *= shape[axis];
  }
  return true;
}

bool HasWantedOrder(const OwnedTensor& tensor, int flags) {
  const auto wants = [&](int all) { return (flags & all) == all; };
  if (wants(PyBUF_ANY_CONTIGUOUS)) return IsDense(tensor, true) || IsDense(tensor, false);
  if (wants(PyBUF_F_CONTIGUOUS)) return IsDense(tensor, false);
  return (wants(PyBUF_STRIDES) && !wants(PyBUF_C_CONTIGUOUS)) || IsDense(tensor, true);
}

int GetTensorBuffer(PyObject* self, Py_buffer* view, int flags) noexcept {
  auto refuse = [view](const char* why) {
    view->obj = nullptr;
    PyErr_SetString(PyExc_BufferError, why);
    return -1;
  };
  if (TensorClass::If(self) == nullptr) return refuse("the tensor is not initialised");
  const OwnedTensor& tensor = *TensorClass::If(self);
  const char* format = BufferFormat(tensor.dtype());
  if (format == nullptr) return refuse("a buffer cannot describe this dtype; use DLPack or tobytes()");
  if ((flags & PyBUF_WRITABLE) != 0 && tensor.read_only()) return refuse("the tensor is read-only");

  const size_t ndim = tensor.shape().size();
  std::unique_ptr<Py_ssize_t[]> strides(new (std::nothrow) Py_ssize_t[ndim]);
  if (!strides) return refuse("out of memory");
  *view = {};
  view->buf = tensor.first();
  view->len = view->itemsize = static_cast<Py_ssize_t>(tensor.dtype().size());
  for (size_t axis = 0; axis < ndim; ++axis) {
    strides[axis] = tensor.strides()[axis] * view->itemsize;
    if (__builtin_mul_overflow(view->len, tensor.shape()[axis], &view->len)) return refuse("too large");
  }
  view->readonly = tensor.read_only() ? 1 : 0;
  view->ndim = static_cast<int>(ndim);
  view->shape = reinterpret_cast<Py_ssize_t*>(const_cast<int64_t*>(tensor.shape().data()));
  view->strides = strides.get();
  if (!HasWantedOrder(tensor, flags)) return refuse("the tensor is not contiguous");
  if ((flags & PyBUF_FORMAT) != 0) view->format = const_cast<char*>(format);
  if ((flags & PyBUF_STRIDES) != PyBUF_STRIDES) view->strides = nullptr;
  if ((flags & PyBUF_ND) != PyBUF_ND) view->shape = nullptr, view->ndim = 1;
  view->internal = strides.release();
  view->obj = Py_NewRef(self);
  return 0;
}

void ReleaseTensorBuffer(PyObject*, Py_buffer* view) noexcept {
  delete[] static_cast<Py_ssize_t*>(view->internal);
}

// NumPy asks only when the buffer protocol has failed, and would otherwise make an array of one object.
Object ToArray(Ref self, Ref args, Ref keywords) {
  const auto [wanted, copy] = ParseArguments<2>(args, keywords, "|OO:__array__", {"dtype", "copy"});
  const Object array = ToNumpy(self);
  if (const DType dtype = TensorClass::Of(self).dtype(); !array) {
    Raise(PyExc_TypeError, "NumPy cannot hold this " + dtype.name() + " tensor" +
                               (dtype == kBfloat16 ? " until you import ml_dtypes" : ""));
  }
  return Call(array.attr("astype"), Tuple(wanted.is_none() ? array.attr("dtype") : Object(wanted)),
              Dict().set("copy", copy.truth()));
}

Object ToJaxArray(Ref self) { return Import("jax.numpy").call("asarray", self.call("__array__")); }

}  // namespace

dlpack::Versioned* OwnedTensor::Export() const {
  auto* managed = new ExportedTensor<dlpack::Versioned>(*this);
  managed->version = {dlpack::kMajorVersion, 0};
  managed->flags = read_only() ? dlpack::kReadOnly : 0;
  return managed;
}

OwnedTensor CopyOf(const OwnedTensor& tensor) {
  const size_t count = ByteCount(tensor.dtype(), tensor.shape());
  OwnedTensor copy = CopiedTensor::Make(tensor.dtype(), tensor.shape(), count);
  if (count != 0) Gather(tensor, copy.first());
  return copy;
}

void CopyBack(const OwnedTensor& copy, const OwnedTensor& original) {
  if (ByteCount(copy.dtype(), copy.shape()) == 0) return;
  const char* from = copy.first();
  VisitRuns(original, 0, original.first(),
            [&](char* run, int64_t size) { std::copy_n(std::exchange(from, from + size), size, run); });
}

const char* BufferFormat(DType dtype) {
  for (const KnownDType& known : kKnownDTypes) {
    if (known.dtype == dtype) return known.format;
  }
  return nullptr;
}

void BindTensor(Ref module) {
  static PyGetSetDef properties[] = {
      Property<&GetShape>("shape"), Property<&GetDType>("dtype"), Property<&GetReadOnly>("readonly"), {}};
  static PyMethodDef methods[] = {Method<&ToBytes>("tobytes", "A copy of the elements, in row-major order."),
                                  Method<&ToArray>("__array__"),
                                  Method<&ToJaxArray>("__jax_array__"),
                                  Method<&ToDlpack>("__dlpack__"),
                                  Method<&GetDevice>("__dlpack_device__"),
                                  Method<&Pickle>("__reduce__"),
                                  Method<&Unpickle>("__setstate__"),
                                  {}};
  TensorClass::Add(module, "lazyplug.Tensor",
                   "A plugin's result, which memoryview, NumPy and DLPack read without a copy.",
                   {Slot(Py_tp_new, &Exposed<&NewEmptyTensor, PyObject*, PyObject*>),
                    Slot(Py_tp_init, &RefuseConstruction), Slot(Py_tp_getset, properties),
                    Slot(Py_tp_methods, methods), Slot(Py_tp_repr, reprfunc{&Exposed<&ReprTensor>}),
                    Slot(kGetBufferSlot, &GetTensorBuffer), Slot(kReleaseBufferSlot, &ReleaseTensorBuffer)});
}

}  // namespace lazyplug::python
