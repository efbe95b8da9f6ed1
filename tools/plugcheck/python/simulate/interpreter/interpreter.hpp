// Runs one module's body on what is known of its values, following the calls that it makes.
//
// It keeps no state between runs, and sees the rest of the program only through Machine's recorded
// operations.
#pragma once

#include <absl/container/inlined_vector.h>
#include <absl/functional/function_ref.h>

#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "plugcheck/python/simulate/machine/machine.hpp"
#include "plugcheck/python/simulate/values/folding.hpp"

namespace plugcheck::python {

class Interpreter {
 public:
  // Each returns the kException that escapes, or kUnbound.
  static Value RunModule(Machine& machine, ModuleId id);
  // `from module import name` at the prompt.
  static Value RunFromImport(Machine& machine, ModuleId id, Symbol name);
  // Calls what waited for module `loaded`, on behalf of the import at `site` in `importer`.
  static Value RunCallbacks(Machine& machine, ModuleId importer, Value callbacks, ModuleId loaded, Value site,
                            Certainty certainty);

 private:
  using N = NodeKind;
  using ValueList = absl::InlinedVector<Value, 8>;

  // The ways in which a statement may end, as bits. Raising is a C++ exception.
  using Flow = unsigned;
  static constexpr Flow kNext = 1;
  static constexpr Flow kBreak = 2;
  static constexpr Flow kContinue = 4;
  static constexpr Flow kReturn = 8;

  struct Raised {
    Value exception;
  };

  struct Frame {
    enum class Scope { kModule, kClass, kFunction, kInline };  // the last for comprehensions and generics

    Scope scope;
    ModuleId module;
    const Tree* tree;
    Frame* outer = nullptr;  // the enclosing scope of a class or an inline one
    Value caller = kUnbound;
    bool in_getattr = false;
    const Machine::Code* code = nullptr;
    Value method = kUnbound;  // the kMethod being called, for super()
    Value result = kUnbound;
    int depth = 0;
    absl::InlinedVector<std::pair<Symbol, Value>, 12> variables = {};
  };

  // Makes a frame the current one for as long as it lives.
  class Entered {
   public:
    Entered(Interpreter& interpreter, Frame& frame);
    ~Entered();
    Entered(const Entered&) = delete;
    Entered& operator=(const Entered&) = delete;

   private:
    Interpreter& interpreter_;
    Frame* previous_;
  };

  // Gives a variable another value for as long as it lives.
  template <typename T>
  class Override {
   public:
    Override(T& variable, T value) : variable_(variable), saved_(std::exchange(variable, value)) {}
    ~Override() { variable_ = saved_; }
    Override(const Override&) = delete;
    Override& operator=(const Override&) = delete;

   private:
    T& variable_;
    T saved_;
  };

  // A variable: a slot, or an index into a frame.
  struct Place {
    Frame* frame;
    std::uint32_t index;
  };
  struct Change {
    Place place;
    Value value;
  };

  // One side of an undecided condition. Without `run`, it does nothing and ends in `flow`.
  struct Arm {
    const Node* code = nullptr;  // from this node on through its siblings, if `whole_rest`
    std::function<Flow()> run = {};
    Flow flow = kNext;
    bool whole_rest = false;
    bool likely = false;  // run even where others are skipped
  };
  struct Doubt {
    Certainty certainty = Certainty::kCertain;
    int in_functions = 0;  // how many undecided conditions inside functions enclose this code
    int frame_depth = -1;  // of the innermost undecided condition
  };

  // A `try` or `suppress` in progress, or an operation that swallows one type.
  struct Guard {
    const Guard* outer;
    const Tree* tree = nullptr;
    const Node* node = nullptr;
    Symbol type = kUnbound;
  };

  struct Arguments {
    ValueList positional = {};
    ValueList keywords = {};  // names and values in turn
    bool open = false;        // there may be more of either
    bool resumed = false;     // the caller, such as contextmanager, may run a generator's body too
  };

  Interpreter(Machine& machine, ModuleId id);
  Value Run(absl::FunctionRef<void()> body);
  Symbol NameOf(const Node& node) { return values_.Name(frame_->tree->Text(node)); }
  Value SiteOf(const Node& node);
  bool InFunction() const { return calls_ > 0; }
  bool HasBudget() const { return steps_ < step_limit_; }
  int Deeper();

  // statements.cpp
  Flow ExecFrom(const Node* statement);
  Flow Exec(const Node& statement);
  void ExecAssignment(const Node& node);
  void Assign(const Node& target, Value value, bool deleting = false);
  Flow ExecIf(const Node* part);
  Flow ExecFor(const Node& node);
  Flow ExecWhile(const Node& node);
  Flow AfterLoop(const Node& body, Flow flow);
  Flow ExecMatch(const Node& node);

  // doubt.cpp
  Flow Fork(const Node& condition, std::span<const Arm> arms);
  Flow RunArm(const Node& condition, const Arm& arm);
  Flow SkipArm(const Arm& arm);
  Flow Resume(Flow flow, const Node& exit, const Node* rest);
  Value Maybe(const Node& condition, absl::FunctionRef<Value()> compute);
  Arm BlockArm(const Node& block);
  void Forget(const Node& code);
  void Remark(RemarkKind kind, Value exception, Value site = kUnbound);

  // exceptions.cpp
  Flow ExecTry(const Node& node);
  Flow ExecWith(const Node& node);
  Flow ExecGuarded(const Node& node, const Node* statement, bool may_fork);
  Flow Handle(const Node& node, Value exception);
  void ExecRaise(const Node& node);
  [[noreturn]] void RaiseOnPurpose(Symbol type, const Node& at);
  Value Catch(Guard guard, absl::FunctionRef<void()> body);
  bool Catches(const Guard& guard, Symbol type) const;
  bool IsCaught(Symbol type) const;
  Value Fail(Value exception, bool sure);
  Value Retyped(Value exception, Symbol type);
  FaultKind FaultOf(Value exception) const { return static_cast<FaultKind>(values_[values_[exception].a].a); }

  // variables.cpp
  Value Load(const Node& name);
  Value LoadGlobal(Symbol name, const Node& at);
  void Store(Symbol name, Value value, Frame* frame = nullptr);
  void StoreGlobal(ModuleId id, Symbol name, Value value);
  Value Get(Place place);
  void Put(Place place, Value value);
  void Open(ModuleId id) { machine_.Write(machine_.module(id).open, kTrue); }
  Value Settled(Value value, const Node& at);

  // expressions.cpp
  Value Eval(const Node& node);
  Value EvalNode(const Node& node);
  Value Test(const Node& node);
  Value EvalBinary(const Node& node);
  Value EvalConditional(const Node& node);
  Value EvalText(const Node& node);
  Value EvalDisplay(const Node& node);
  Value EvalSubscript(const Node& node);
  Value EvalComprehension(const Node& node);
  bool RunClauses(const Node& element, const Node* clause, Value iterable, std::vector<Value>& items);

  // containers.cpp
  Value NewContainer(Value contents);
  Value Contents(Value value);
  void Extend(Value container, Value more);
  void SetItem(Value container, Value key, Value value);
  Value GetItem(Value container, Value key, const Node& at);
  Value HasItem(Value container, Value key);
  Value CallMethod(Value self, Symbol name, const Arguments& arguments, const Node& at);

  // definitions.cpp
  void ExecDefinition(const Node& node);
  Value MakeFunction(const Node& node);
  Value MakeClass(const Node& node);
  Value ClassAttribute(Value type, Symbol name, Value self, bool skip_own = false, int depth = 0);
  void EvalAnnotation(const Node& node);

  // calls.cpp
  Value EvalCall(const Node& node);
  Arguments EvalArguments(Node::Range nodes);
  Value Call(Value callee, Arguments arguments, const Node& at);
  Value CallFunction(Value function, const Arguments& arguments, const Node& at, Value method = kUnbound,
                     bool as_getattr = false);
  void BindParameters(Frame& frame, Value function, const Arguments& arguments);
  Value Argument(const Arguments& arguments, std::size_t index, std::string_view keyword, Value absent);

  // intrinsics.cpp
  Value CallIntrinsic(Intrinsic intrinsic, const Arguments& arguments, const Node& at);
  Value CallReflection(Intrinsic intrinsic, const Arguments& arguments, const Node& at);
  Value CallConversion(Intrinsic intrinsic, const Arguments& arguments);
  Value IterModules(Value path, Value prefix);

  // attributes.cpp
  Value GetAttribute(Value object, Symbol name, const Node& at);
  void SetAttribute(Value object, Value name, Value value);
  Value FindInModule(ModuleId id, Symbol name, const Node& at, Value& swallowed);
  Value SpecialAttribute(ModuleId id, Symbol name);
  Value CallGetattr(ModuleId id, Symbol name, const Node& at, Value& swallowed);
  Value Missing(ModuleId id, Symbol name, Symbol type, const Node& at);
  Value JudgeMissing(ModuleId id, Symbol name, Symbol type, const Node& at);

  // imports.cpp
  Value Import(ModuleId id, const Node& at);
  Value Imported(ModuleId id, Value result);
  void ExecImport(const Node& node);
  void ExecImportFrom(const Node& node);
  Value ImportName(ModuleId id, Value module, Symbol name, const Node& at, Symbol error);
  void ImportStar(ModuleId id, Value module, const Node& at);
  ModuleId Resolve(std::string_view package, std::size_t level, std::string_view name, const Node& at);
  std::string_view PackageOf(ModuleId id) const;
  Value ImportComputed(Value name, Value package, const Node& at);
  Value DunderImport(const Arguments& arguments, const Node& at);

  // lazy_forms.cpp
  bool IsLazy(const Node& statement, ModuleId id);
  Value LazyName(ModuleId id, Symbol name) { return values_.Make({Kind::kLazyName, id, name}); }
  Value Reify(Value lazy, const Node& at);
  Value FindInTable(ModuleId id, Value table, Symbol name, const Node& at);
  ModuleId ModuleFor(Value name, std::string_view package);
  void Attach(Value name, Value table);
  void WhenImported(Value name, Value callback, const Node& at);
  Value LoaderAttach(Value name, Value submodules, Value attributes);
  Value LoaderAttachStub(Value name);
  Value LoaderResult(ModuleId id, const std::vector<Value>& rows);

  Machine& machine_;
  Values& values_;
  const Vocabulary& words_;
  const ModuleId running_;
  Frame module_frame_;
  Frame* frame_ = &module_frame_;

  Doubt doubt_;
  std::vector<Change> changes_;  // the earlier values of what the open arms have assigned
  const Guard* guard_ = nullptr;
  Value handling_ = kUnbound;  // the exception of the enclosing handler
  // Counts the operations that may raise for reasons that the simulator cannot see.
  std::uint32_t risks_ = 0;

  std::vector<const Machine::Code*> call_stack_;
  int calls_ = 0;
  int expression_depth_ = 0;
  int lazy_depth_ = 0;
  std::size_t steps_ = 0;
  std::size_t step_limit_;
  std::uint32_t containers_ = 0;
};

}  // namespace plugcheck::python
