#include "runtime/calls/value_check.hpp"

#include <algorithm>
#include <lazyplug/detail/packed.hpp>
#include <span>

#include "base/text.hpp"
#include "manifest/types.hpp"
#include "runtime/calls/callbacks.hpp"
#include "runtime/lifecycle/handles.hpp"

namespace lazyplug::runtime {
namespace {

[[gnu::cold]] Error Invalid(std::string_view predicate) {
  return {ErrorCode::kInvalidArgument, base::Cat(" ", predicate)};
}

[[gnu::cold]] Error NotOfType(const Type& type, std::string_view actual) {
  return {ErrorCode::kWrongType, base::Cat(" must be ", type.ToString(), ", not ", actual)};
}

bool Takes(const Type& type, uint32_t kind) {
  if (type.Allows(kind)) return true;
  if (kind == LAZYPLUG_INT) return type.Allows(LAZYPLUG_FLOAT);
  if (kind == LAZYPLUG_STR) return type.Allows(LAZYPLUG_FILE_PATH);
  return kind == LAZYPLUG_PACKED && type.Allows(LAZYPLUG_LIST);
}

std::optional<Error> CheckTensor(const lazyplug_tensor& tensor, const Type& type, Scrutiny& scrutiny) {
  if (tensor.device_type != LAZYPLUG_DEVICE_CPU) {
    if (!scrutiny.devices_allowed)
      return Invalid(base::Cat("is on DLPack device type ", tensor.device_type, "; copy it to the CPU"));
    scrutiny.met_device = true;
  }
  const DType dtype{tensor.dtype.code, tensor.dtype.bits};
  if (tensor.dtype.lanes != 1 || dtype.bits == 0 || dtype.bits % 8 != 0) {
    return NotOfType(type, "a tensor of packed or vector elements");
  }
  if (!type.dtypes.empty() && std::ranges::find(type.dtypes, dtype) == type.dtypes.end()) {
    return NotOfType(type, base::Cat("tensor[", dtype.name(), "]"));
  }
  if (type.writable && (tensor.flags & LAZYPLUG_TENSOR_READ_ONLY) != 0) {
    return Invalid("is read-only, and the function writes to it; pass a writable tensor");
  }
  const std::optional<size_t> bytes = TensorBytes(tensor.dtype, tensor.ndim, tensor.shape);
  if (!bytes) return Invalid(base::Cat("has an impossible shape, or more than ", kMaxAxes, " axes"));
  if (*bytes == 0) return std::nullopt;
  if (tensor.data == nullptr) return Invalid("has elements but no memory");
  const size_t alignment = dtype.code == LAZYPLUG_DTYPE_COMPLEX ? dtype.size() / 2 : dtype.size();
  if (((reinterpret_cast<uintptr_t>(tensor.data) + tensor.byte_offset) & (alignment - 1)) != 0) {
    return Invalid(base::Cat("is not aligned to ", alignment, " bytes; pass a copy"));
  }
  return std::nullopt;
}

std::optional<Error> CheckItems(const lazyplug_value& value, const Type& type, Scrutiny& scrutiny) {
  const bool tuple = value.kind == LAZYPLUG_TUPLE;
  if (tuple && value.size != type.items.size()) return NotOfType(type, base::Cat("a tuple of ", value.size));
  for (size_t i = 0; i < value.size; ++i) {
    if (std::optional<Error> error = CheckValue(value.as.items[i], type.items[tuple ? i : 0], scrutiny)) {
      error->message.insert(0, base::Cat("[", i, "]"));
      return error;
    }
  }
  return std::nullopt;
}

std::optional<Error> CheckNumbers(const lazyplug_value& packed, const Type& type) {
  size_t size = 0;
  if (!detail::VisitElements(packed.reserved, [&](auto zero) { size = sizeof zero; }))
    return Invalid("is packed, but its `reserved` is no LAZYPLUG_ELEMENTS of numbers");
  if (packed.size == 0) return std::nullopt;
  if (const uint32_t kind = KindOfElements(packed); !Takes(type.items[0], kind))
    return NotOfType(type, base::Cat("list[", manifest::KindName(kind), "]"));
  if (reinterpret_cast<uintptr_t>(packed.as.bytes) % size != 0)
    return Invalid(base::Cat("is not aligned to ", size, " bytes; pass a copy"));
  return std::nullopt;
}

std::optional<Error> CheckFields(const lazyplug_value& dict, const Record& record, Scrutiny& scrutiny) {
  for (const Parameter& field : record.fields) {
    const lazyplug_value* given = lazyplug_find(&dict, field.name.c_str());
    if (given == nullptr && field.default_value) continue;
    if (given == nullptr)
      return Error{ErrorCode::kWrongType, base::Cat(" lacks the field '", field.name, "' of ", record.name)};
    if (std::optional<Error> error = CheckValue(*given, field.type, scrutiny)) {
      error->message.insert(0, "." + field.name);
      return error;
    }
  }
  return std::nullopt;
}

std::optional<Error> CheckDict(const lazyplug_value& dict, const Type& type, Scrutiny& scrutiny) {
  if (dict.size % 2 != 0) return Invalid("has a key without a value");
  for (size_t i = 0; i < dict.size; i += 2) {
    const lazyplug_value& key = dict.as.items[i];
    if (key.kind != LAZYPLUG_STR)
      return NotOfType(type, base::Cat("a dict with a key of type ", manifest::KindName(key.kind)));
    if (key.as.bytes == nullptr && key.size > 0) return Invalid("has a key that is a null pointer");
    if (type.record) continue;
    if (std::optional<Error> error = CheckValue(dict.as.items[i + 1], *type.values, scrutiny)) {
      error->message.insert(0, base::Cat("[", base::Quote(TextOf(key)), "]"));
      return error;
    }
  }
  return type.record ? CheckFields(dict, *type.record, scrutiny) : std::nullopt;
}

}  // namespace

std::optional<size_t> TensorBytes(lazyplug_dtype dtype, int32_t ndim, const int64_t* shape) {
  if (ndim < 0 || ndim > kMaxAxes || (ndim > 0 && shape == nullptr)) return std::nullopt;
  int64_t bytes = dtype.bits / 8;
  bool empty = false;
  for (const int64_t extent : std::span(shape, static_cast<size_t>(ndim))) {
    empty = empty || extent == 0;
    if (extent < 0 || __builtin_mul_overflow(bytes, std::max<int64_t>(extent, 1), &bytes))
      return std::nullopt;
  }
  return empty ? 0 : static_cast<size_t>(bytes);
}

std::optional<Error> CheckValue(const lazyplug_value& value, const Type& type, Scrutiny& scrutiny) {
  if (!Takes(type, value.kind)) return NotOfType(type, manifest::KindName(value.kind));
  if (value.kind < LAZYPLUG_STR) return std::nullopt;
  const bool sized = value.kind != LAZYPLUG_TENSOR && value.kind != LAZYPLUG_HANDLE &&
                     value.kind != LAZYPLUG_CALLABLE && value.kind != LAZYPLUG_OBJECT;
  if (value.as.bytes == nullptr && (!sized || value.size > 0)) return Invalid("is a null pointer");
  switch (value.kind) {
    case LAZYPLUG_TENSOR:
      return CheckTensor(*value.as.tensor, type, scrutiny);
    case LAZYPLUG_HANDLE:
      if (const Plugin* maker = Handles::MakerOf(value, scrutiny.gate)) {
        scrutiny.met_others_handle = scrutiny.met_others_handle || maker != scrutiny.callee;
        return std::nullopt;
      }
      return Invalid("is a handle from another registry");
    case LAZYPLUG_LIST:
    case LAZYPLUG_TUPLE:
      return CheckItems(value, type, scrutiny);
    case LAZYPLUG_PACKED:
      return CheckNumbers(value, type);
    case LAZYPLUG_DICT:
      return CheckDict(value, type, scrutiny);
    case LAZYPLUG_OBJECT:
      return value.owner != nullptr ? std::nullopt
                                    : std::optional(Invalid("is an object that lacks its owner"));
    case LAZYPLUG_CALLABLE:
      if (value.owner != nullptr && IsWhole(value.as.callback)) return std::nullopt;
      return Invalid("is a callable that lacks its owner, its size or its `call`");
    default:
      const bool path = value.kind == LAZYPLUG_FILE_PATH || !type.Allows(value.kind);
      if (path && TextOf(value).find('\0') != std::string_view::npos)
        return Invalid("is a path with a NUL in it");
      return std::nullopt;
  }
}

}  // namespace lazyplug::runtime
