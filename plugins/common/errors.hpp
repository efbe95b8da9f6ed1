// Refusing arguments. A message is a list of parts, so that nothing is formatted until a call fails.
#pragma once

#include <charconv>
#include <concepts>
#include <initializer_list>
#include <lazyplug/result.hpp>
#include <lazyplug/tensor.hpp>
#include <span>
#include <string>
#include <string_view>
#include <variant>

namespace bundled {

using Shape = std::span<const int64_t>;

class MessagePart {
 public:
  MessagePart(const char* text) : held_(std::string_view(text)) {}
  MessagePart(std::string_view text) : held_(text) {}
  MessagePart(const std::string& text) : held_(std::string_view(text)) {}
  MessagePart(std::integral auto number) : held_(static_cast<int64_t>(number)) {}
  MessagePart(std::floating_point auto number) : held_(static_cast<double>(number)) {}
  MessagePart(lazyplug::DType dtype) : held_(dtype) {}
  MessagePart(Shape shape) : held_(shape) {}

  void AppendTo(std::string& text) const {
    if (const auto* words = std::get_if<std::string_view>(&held_)) {
      text += *words;
    } else if (const auto* integer = std::get_if<int64_t>(&held_)) {
      text += std::to_string(*integer);
    } else if (const auto* real = std::get_if<double>(&held_)) {
      char digits[32];
      text.append(digits, std::to_chars(digits, std::end(digits), *real, std::chars_format::general, 9).ptr);
    } else if (const auto* dtype = std::get_if<lazyplug::DType>(&held_)) {
      text += dtype->name();
    } else {
      const char* separator = "";
      text += '[';
      for (int64_t extent : std::get<Shape>(held_)) {
        text.append(std::exchange(separator, ", ")).append(std::to_string(extent));
      }
      text += ']';
    }
  }

 private:
  std::variant<std::string_view, int64_t, double, lazyplug::DType, Shape> held_;
};

[[noreturn, gnu::cold, gnu::noinline]] inline void Refuse(
    std::initializer_list<MessagePart> parts,
    lazyplug::ErrorCode code = lazyplug::ErrorCode::kInvalidArgument) {
  std::string text;
  for (const MessagePart& part : parts) part.AppendTo(text);
  throw lazyplug::Exception({code, std::move(text)});
}

[[noreturn]] inline void RefuseType(std::initializer_list<MessagePart> parts) {
  Refuse(parts, lazyplug::ErrorCode::kWrongType);
}

inline void RequireDType(const lazyplug::Tensor& tensor, const char* name, lazyplug::DType dtype) {
  if (tensor.dtype() != dtype) RefuseType({name, " must be ", dtype, ", not ", tensor.dtype()});
}

inline void RequireMatrix(const lazyplug::Tensor& tensor, const char* name) {
  if (tensor.ndim() != 2) Refuse({name, " must have two axes, but its shape is ", tensor.shape()});
}

// The position of `given` among the values that the parameter `name` may have.
[[gnu::noinline]] inline size_t Choose(const char* name, std::string_view given,
                                       std::initializer_list<std::string_view> choices) {
  for (size_t i = 0; i < choices.size(); ++i) {
    if (choices.begin()[i] == given) return i;
  }
  std::string listed;
  for (size_t i = 0; i < choices.size(); ++i) {
    listed.append(i == 0 ? "'" : i + 1 < choices.size() ? "', '" : "' or '").append(choices.begin()[i]);
  }
  Refuse({name, " must be ", listed, "', not '", given, "'"});
}

}  // namespace bundled
