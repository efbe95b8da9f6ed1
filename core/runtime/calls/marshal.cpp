#include "runtime/calls/marshal.hpp"

#include <algorithm>
#include <lazyplug/detail/packed.hpp>

#include "base/text.hpp"
#include "runtime/calls/callbacks.hpp"
#include "runtime/calls/value_check.hpp"

namespace lazyplug::runtime {
namespace {

const Type& KeyType() {
  static const Type& text = *new Type{.kinds = 1U << LAZYPLUG_STR};
  return text;
}

bool HasFieldsInOrder(const lazyplug_value& dict, const Record& record) {
  if (dict.size != 2 * record.fields.size()) return false;
  for (size_t i = 0; i < record.fields.size(); ++i) {
    if (TextOf(dict.as.items[2 * i]) != record.fields[i].name) return false;
  }
  return true;
}

bool WantsFloat(const lazyplug_value& value, const Type& type) {
  return value.kind == LAZYPLUG_INT && !type.Allows(LAZYPLUG_INT);
}

bool WantsFloats(const lazyplug_value& packed, const Type& type) {
  return KindOfElements(packed) == LAZYPLUG_INT && !type.items[0].Allows(LAZYPLUG_INT);
}

bool LacksStrides(const lazyplug_tensor& tensor) { return tensor.ndim > 0 && tensor.strides == nullptr; }

bool IsBorrowedTensor(const lazyplug_value& tensor) {
  return tensor.owner == nullptr || (tensor.as.tensor->flags & LAZYPLUG_TENSOR_BORROWED) != 0;
}

Value FloatOf(int64_t number) {
  return Value::Adopt(detail::Convert<double>::Own(static_cast<double>(number)));
}

Value CopyOfBytes(uint32_t kind, std::string_view bytes) {
  return Value::Adopt(detail::NewBytes(kind, std::string(bytes)));
}

// A new container of `size` items, each the Value that `make` gives for its index.
template <class Make>
Value NewItems(uint32_t kind, size_t size, const Make& make) {
  lazyplug_value* items = nullptr;
  Value made = Value::Adopt(detail::NewList(kind, size, items));
  for (size_t i = 0; i < size; ++i) items[i] = make(i).Release();
  return made;
}

const lazyplug_value* FindTensor(std::span<const lazyplug_value> values, const lazyplug_tensor* tensor) {
  for (const lazyplug_value& value : values) {
    if (value.kind == LAZYPLUG_TENSOR && value.as.tensor == tensor) return &value;
    if (const lazyplug_value* found = FindTensor(ItemsOf(value), tensor)) return found;
  }
  return nullptr;
}

Value ValueOfTable(const Literal& literal, const Type& type) {
  const Literal::Table& table = *literal.get_if<Literal::Table>();
  const size_t keys = type.record ? type.record->fields.size() : table.size();
  return NewItems(LAZYPLUG_DICT, 2 * keys, [&](size_t i) {
    const std::string& key = type.record ? type.record->fields[i / 2].name : table[i / 2].first;
    if (i % 2 == 0) return CopyOfBytes(LAZYPLUG_STR, key);
    if (!type.record) return ValueOf(table[i / 2].second, *type.values);
    const Parameter& field = type.record->fields[i / 2];
    const auto given = std::ranges::find(table, key, &Literal::Table::value_type::first);
    return ValueOf(given != table.end() ? given->second : *field.default_value, field.type);
  });
}

// A callable's parameters need no names.
std::string NameOfArgument(const Signature& signature, size_t index) {
  const std::string& name = signature.parameters[index].name;
  return name.empty() ? base::Cat("argument ", index + 1) : base::Cat("the argument '", name, "'");
}

}  // namespace

const Type& ItemType(const lazyplug_value& whole, const Type& type, size_t index) {
  if (whole.kind != LAZYPLUG_DICT) return type.items[whole.kind == LAZYPLUG_TUPLE ? index : 0];
  if (index % 2 == 0) return KeyType();
  return type.record ? type.record->fields[index / 2].type : *type.values;
}

Value ValueOf(const Literal& literal, const Type& type) {
  if (const auto* flag = literal.get_if<bool>()) return Value::Adopt(detail::Convert<bool>::Own(*flag));
  if (const auto* real = literal.get_if<double>()) return Value::Adopt(detail::Convert<double>::Own(*real));
  if (const auto* text = literal.get_if<std::string>())
    return CopyOfBytes(type.Allows(LAZYPLUG_STR) ? LAZYPLUG_STR : LAZYPLUG_FILE_PATH, *text);
  if (const auto* number = literal.get_if<int64_t>()) {
    return type.Allows(LAZYPLUG_INT) ? Value::Adopt(detail::Convert<int64_t>::Own(*number))
                                     : FloatOf(*number);
  }
  if (literal.get_if<Literal::Table>() != nullptr) return ValueOfTable(literal, type);
  const auto* list = literal.get_if<Literal::List>();
  if (list == nullptr) return {};
  const bool tuple = type.Allows(LAZYPLUG_TUPLE);
  return NewItems(tuple ? LAZYPLUG_TUPLE : LAZYPLUG_LIST, list->size(), [&](size_t i) {
    return ValueOf((*list)[i], type.items.empty() ? type : type.items[tuple ? i : 0]);
  });
}

std::optional<Error> Marshal::Check() {
  const std::vector<Parameter>& parameters = crossing_.signature.parameters;
  if (given_.size() > parameters.size()) {
    return Error{ErrorCode::kWrongType,
                 base::Cat("takes ", parameters.size(), " arguments, not ", given_.size())};
  }
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (i >= given_.size()) {
      ready_ = false;
      if (parameters[i].default_value) continue;
      return Error{ErrorCode::kWrongType, NameOfArgument(crossing_.signature, i) + " is missing"};
    }
    if (std::optional<Error> error = CheckValue(given_[i], parameters[i].type, scrutiny_)) {
      error->message.insert(0, NameOfArgument(crossing_.signature, i));
      return error;
    }
    ready_ = ready_ && IsReady(given_[i], parameters[i].type, kArgument);
  }
  return std::nullopt;
}

std::optional<Error> Marshal::Complete(std::span<const Value> defaults) {
  const std::vector<Parameter>& parameters = crossing_.signature.parameters;
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (i < given_.size() && IsReady(given_[i], parameters[i].type, kArgument)) continue;
    if (completed_.empty()) completed_.assign(given_.begin(), given_.end());
    if (i >= given_.size()) {
      completed_.push_back(defaults[i].raw());
      continue;
    }
    try {
      completed_[i] = adapted_.emplace_back(Adapt(given_[i], parameters[i].type, kArgument)).raw();
    } catch (const Exception& exception) {
      return Error{exception.error().code, NameOfArgument(crossing_.signature, i) + exception.what()};
    }
  }
  return std::nullopt;
}

std::optional<Error> Marshal::Finish(lazyplug_value& result) {
  const Type& type = crossing_.signature.result;
  if (result.kind < LAZYPLUG_STR && type.Allows(result.kind) && result.owner == nullptr) return std::nullopt;
  Scrutiny of_result{.gate = crossing_.gate, .devices_allowed = scrutiny_.met_device};
  std::optional<Error> error = CheckValue(result, type, of_result);
  if (!error && !IsReady(result, type, kResult)) {
    try {
      const Value original = Value::Adopt(std::exchange(result, Adapt(result, type, kResult).Release()));
    } catch (const Exception& exception) {
      error = exception.error();
    }
  }
  if (!error) return std::nullopt;
  return Error{ErrorCode::kBadResult,
               base::Cat("the result", error->message,
                         crossing_.callee.is_host ? "" : "; this is a fault in the plugin")};
}

bool Marshal::IsReady(const lazyplug_value& value, const Type& type, Role role) const {
  if (value.kind < LAZYPLUG_STR)
    return !WantsFloat(value, type) && (role == kArgument || value.owner == nullptr);
  if (role == kResult && value.owner == nullptr) return false;
  switch (value.kind) {
    case LAZYPLUG_STR:
    case LAZYPLUG_BYTES:
    case LAZYPLUG_OBJECT:
      return type.Allows(value.kind);
    case LAZYPLUG_TENSOR:
      return !LacksStrides(*value.as.tensor) &&
             (role == kArgument || (!IsBorrowedTensor(value) && stand_ins_.empty()));
    case LAZYPLUG_HANDLE:
      return !Taker(role).is_host && Handles::IsHeldAsByPlugin(value);
    case LAZYPLUG_PACKED:
      return Taker(role).takes_packed && !WantsFloats(value, type);
    case LAZYPLUG_FILE_PATH:
    case LAZYPLUG_CALLABLE:
      return false;
    default:
      if (value.kind == LAZYPLUG_DICT && type.record && !HasFieldsInOrder(value, *type.record)) return false;
      for (size_t i = 0; i < value.size; ++i) {
        if (!IsReady(value.as.items[i], ItemType(value, type, i), role)) return false;
      }
      return true;
  }
}

Value Marshal::Adapt(const lazyplug_value& value, const Type& type, Role role) {
  if (WantsFloat(value, type)) return FloatOf(value.as.integer);
  if (value.kind < LAZYPLUG_STR) return Value::Adopt({value.kind, 0, value.as, 0, nullptr});
  switch (value.kind) {
    case LAZYPLUG_STR:
    case LAZYPLUG_BYTES:
    case LAZYPLUG_FILE_PATH:
      if (IsReady(value, type, role)) return Value::Adopt(lazyplug_retain(value));
      return CopyOfBytes(type.Allows(value.kind) ? value.kind : uint32_t{LAZYPLUG_FILE_PATH}, TextOf(value));
    case LAZYPLUG_OBJECT:
      return Value::Adopt(lazyplug_retain(value));
    case LAZYPLUG_TENSOR:
      return role == kArgument ? LendTensor(value) : OwnTensor(value);
    case LAZYPLUG_HANDLE:
      return crossing_.Hold(value, Taker(role));
    case LAZYPLUG_CALLABLE:
      return GuardCallback(value, type.callable, crossing_, Giver(role), Taker(role));
    case LAZYPLUG_PACKED:
      return AdaptNumbers(value, type, role);
    default:
      if (value.kind == LAZYPLUG_DICT && type.record) return AdaptRecord(value, *type.record, role);
      return NewItems(value.kind, value.size,
                      [&](size_t i) { return Adapt(value.as.items[i], ItemType(value, type, i), role); });
  }
}

Value Marshal::AdaptNumbers(const lazyplug_value& packed, const Type& type, Role role) try {
  if (IsReady(packed, type, role)) return Value::Adopt(lazyplug_retain(packed));
  if (!Taker(role).takes_packed) {
    return NewItems(LAZYPLUG_LIST, packed.size,
                    [&](size_t i) { return Adapt(detail::ItemAt(packed, i), type.items[0], role); });
  }
  if (!WantsFloats(packed, type)) return detail::CopyOfNumbers(packed);
  return Value::Adopt(detail::OwnNumbers(detail::Numbers<double>(packed).ToVector()));
} catch (const Exception& too_large) {
  detail::Throw({too_large.error().code, base::Cat(": ", too_large.what())});
}

// Fields that the record lacks are dropped.
Value Marshal::AdaptRecord(const lazyplug_value& dict, const Record& record, Role role) {
  return NewItems(LAZYPLUG_DICT, 2 * record.fields.size(), [&](size_t i) {
    const Parameter& field = record.fields[i / 2];
    if (i % 2 == 0) return CopyOfBytes(LAZYPLUG_STR, field.name);
    const lazyplug_value* given = lazyplug_find(&dict, field.name.c_str());
    return given != nullptr ? Adapt(*given, field.type, role) : ValueOf(*field.default_value, field.type);
  });
}

Value Marshal::LendTensor(const lazyplug_value& value) {
  const lazyplug_tensor& tensor = *value.as.tensor;
  if (!LacksStrides(tensor)) return Value::Adopt(lazyplug_retain(value));
  auto* owner = new detail::Owned<detail::TensorLayout>(
      static_cast<const char*>(tensor.data) + tensor.byte_offset, DType{tensor.dtype.code, tensor.dtype.bits},
      std::vector(tensor.shape, tensor.shape + tensor.ndim), std::vector<int64_t>(),
      tensor.flags | LAZYPLUG_TENSOR_BORROWED);
  owner->payload.tensor.device_type = tensor.device_type;
  owner->payload.tensor.device_id = tensor.device_id;
  Value stand_in = Value::Adopt({LAZYPLUG_TENSOR, 0, {.tensor = &owner->payload.tensor}, 0, owner});
  stand_ins_.emplace_back(stand_in.raw().as.tensor, value);
  return stand_in;
}

Value Marshal::OwnTensor(const lazyplug_value& value) const {
  for (const auto& [stand_in, original] : stand_ins_) {
    if (stand_in == value.as.tensor) return Value::Adopt(lazyplug_retain(original));
  }
  if (LacksStrides(*value.as.tensor)) detail::Throw({ErrorCode::kBadResult, " is a tensor without strides"});
  const lazyplug_value* owned = IsBorrowedTensor(value) ? FindTensor(given_, value.as.tensor) : &value;
  if (owned == nullptr)
    detail::Throw({ErrorCode::kBadResult, " is a tensor that neither owns its memory nor is an argument"});
  return Value::Adopt(lazyplug_retain(*owned));
}

}  // namespace lazyplug::runtime
