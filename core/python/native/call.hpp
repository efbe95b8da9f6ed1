#pragma once

#include <lazyplug/function.hpp>
#include <string>
#include <vector>

#include "interpreter.hpp"

namespace lazyplug::python {

// A plugin's function, with what it takes to call it as a Python function.
class Callee {
 public:
  // `in_python` is only a hint, since a reload may change the language.
  Callee(const DynamicFunction& function, std::string name, bool in_python = false);

  // Takes its arguments as a vectorcall does. The plugin runs without the GIL.
  Object Call(PyObject* const* args, size_t positional, PyObject* keywords) const;

  // ([(name, type, keyword_only, default...)], result type), with types as the manifest spells them.
  Object Describe() const;

 private:
  void MatchArguments(PyObject* const* args, size_t positional, PyObject* keywords, PyObject** matched) const;
  size_t IndexOfKeyword(Ref keyword) const;

  EndsWithoutGil<DynamicFunction> function_;
  std::string name_;
  const std::vector<Parameter>& parameters_;
  const Type& result_;
  bool in_python_;
  bool direct_;
  size_t max_positional_ = 0;
  std::vector<Object> keywords_;  // interned
  std::vector<Object> defaults_;  // invalid where there is none
};

}  // namespace lazyplug::python
