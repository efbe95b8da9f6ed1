#include "plugcheck/python/simulate/interpreter/interpreter.hpp"

namespace plugcheck::python {
namespace {

// Past this many steps in one module, loops are no longer unrolled and calls no longer followed.
constexpr std::size_t kMaxModuleSteps = 400'000;
// Keeps the C++ stack within a few megabytes.
constexpr int kMaxNesting = 1500;

// Stands for code that is in no file.
constexpr Node kNowhere{};

}  // namespace

Interpreter::Interpreter(Machine& machine, ModuleId id)
    : machine_(machine),
      values_(machine.values()),
      words_(machine.words()),
      running_(id),
      module_frame_{Frame::Scope::kModule, id, nullptr},
      step_limit_(kMaxModuleSteps) {}

Value Interpreter::RunModule(Machine& machine, ModuleId id) {
  Interpreter self(machine, id);
  const Tree* tree = self.module_frame_.tree = machine.module(id).file->tree();
  return self.Run([&] {
    if (tree != nullptr && !tree->error()) {
      self.ExecFrom(tree->root().first());
      return;
    }
    self.Open(id);
    const Value site = self.SiteOf({.begin = tree == nullptr ? 0 : tree->error()->offset});
    self.Fail(
        machine.MakeException(FaultKind::kUnparsed, id, kUnbound, site, self.values_.Name("SyntaxError")),
        tree != nullptr && !tree->error()->is_limit);
  });
}

Value Interpreter::RunFromImport(Machine& machine, ModuleId id, Symbol name) {
  Interpreter self(machine, kNoModule);
  return self.Run(
      [&] { self.ImportName(id, self.Import(id, kNowhere), name, kNowhere, self.words_.import_error); });
}

Value Interpreter::RunCallbacks(Machine& machine, ModuleId importer, Value callbacks, ModuleId loaded,
                                Value site, Certainty certainty) {
  Interpreter self(machine, importer);
  const Term place = site == kUnbound ? Term{} : self.values_[site];
  self.module_frame_.module = place.a;
  self.module_frame_.caller = place.c;
  self.doubt_.certainty = certainty;
  self.containers_ = (loaded << 16) | (1U << 31);  // apart from the serial numbers of the importer's own run
  return self.Run([&] {
    for (const Value callback : self.values_.Items(callbacks)) {
      self.Call(callback, {{machine.Read(machine.module(loaded).loaded)}}, {.begin = place.b});
    }
  });
}

Value Interpreter::Run(absl::FunctionRef<void()> body) {
  try {
    body();
    return kUnbound;
  } catch (const Raised& raised) {
    return raised.exception;
  }
}

Value Interpreter::SiteOf(const Node& node) {
  if (frame_->module == kNoModule) return kUnbound;
  return values_.Make(
      {Kind::kSite, frame_->module, node.begin, frame_->caller, frame_->in_getattr ? 1U : 0U});
}

int Interpreter::Deeper() {
  ++steps_;
  if (machine_.nesting == kMaxNesting) throw LimitReached{"the code nests too deeply to follow"};
  return machine_.nesting + 1;
}

Interpreter::Entered::Entered(Interpreter& interpreter, Frame& frame)
    : interpreter_(interpreter), previous_(std::exchange(interpreter.frame_, &frame)) {
  frame.depth = previous_->depth + 1;
  if (frame.outer == nullptr) return;
  frame.caller = frame.outer->caller;
  frame.in_getattr = frame.outer->in_getattr;
}

Interpreter::Entered::~Entered() { interpreter_.frame_ = previous_; }

}  // namespace plugcheck::python
