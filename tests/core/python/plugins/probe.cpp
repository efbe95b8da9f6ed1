// Shows the Python tests what reaches a plugin. probe.toml describes the functions.
#include <algorithm>
#include <cstring>
#include <lazyplug/plugin.hpp>
#include <map>
#include <thread>

namespace {

using lazyplug::Context;
using lazyplug::Handle;
using lazyplug::MutableTensor;
using lazyplug::Tensor;
using Ints = std::vector<int64_t>;

std::atomic<int64_t> live_counters{0};

struct Counter {
  static constexpr char kHandleName[] = "counter";
  static constexpr char kHandleCall[] = "advance";

  explicit Counter(int64_t start) : count(start) { ++live_counters; }
  ~Counter() { --live_counters; }
  std::atomic<int64_t> count;
};

struct Token {
  static constexpr char kHandleName[] = "token";
};

int64_t Add(int64_t a, int64_t b) { return a + b; }

double Scale(double x, double factor, double offset, bool negate) {
  return (negate ? -1 : 1) * (x * factor + offset);
}

std::string KindOf(const std::optional<std::variant<int64_t, double, Tensor>>& value) {
  constexpr const char* kNames[] = {"int", "float", "tensor"};
  return value ? kNames[value->index()] : "None";
}

template <class T>
T Echo(T value) {
  return value;
}

std::tuple<std::vector<Ints>, size_t> EchoLists(const std::vector<Ints>& rows) { return {rows, rows.size()}; }

std::tuple<int64_t, std::string, Ints, Ints, bool> Layout(const Tensor& x) {
  return {reinterpret_cast<int64_t>(x.data()), x.dtype().name(), Ints(x.shape().begin(), x.shape().end()),
          Ints(x.strides().begin(), x.strides().end()), x.read_only()};
}

int64_t ByteOffset(const Tensor& x, int64_t index) {
  int64_t offset = 0;
  for (size_t axis = x.ndim(); axis-- > 0; index /= x.shape()[axis]) {
    offset += index % x.shape()[axis] * x.strides()[axis];
  }
  return offset * static_cast<int64_t>(x.dtype().size());
}

Tensor Copy(Context context, const Tensor& x, const std::optional<MutableTensor>& out) {
  MutableTensor to = out ? *out : context.NewTensor(x.dtype(), x.shape());
  if (to.dtype() != x.dtype() || to.size() != x.size()) throw std::invalid_argument("out does not fit");
  for (int64_t i = 0; i < x.size(); ++i) {
    std::memcpy(to.data<char>() + ByteOffset(to, i), x.data<char>() + ByteOffset(x, i), x.dtype().size());
  }
  return to;
}

std::vector<Tensor> Reverse(const std::vector<Tensor>& tensors) { return {tensors.rbegin(), tensors.rend()}; }

double FirstFloat(const Tensor& x) { return *x.data<float>(); }

Tensor Iota(Context context, int64_t count) {
  MutableTensor result = context.NewTensor(lazyplug::kInt32, {count});
  for (int32_t i = 0; i < count; ++i) result.data<int32_t>()[i] = i;
  return result;
}

Tensor Constant(const std::optional<Tensor>&) {
  static constexpr int32_t kValues[] = {0, 1, 2, 3};
  return Tensor::Share(nullptr, &kValues[3], lazyplug::kInt32, {4}, {-1});
}

Handle NewCounter(Context context, int64_t start) { return context.NewHandle<Counter>(start); }
int64_t Advance(const Handle& counter, int64_t step) { return counter.As<Counter>().count += step; }
Handle NewToken(Context context) { return context.NewHandle<Token>(); }
int64_t LiveCounters() { return live_counters; }

lazyplug::Result<void> Fail(int32_t code, std::span<const std::byte> message) {
  return lazyplug::Error{static_cast<lazyplug::ErrorCode>(code),
                         std::string(reinterpret_cast<const char*>(message.data()), message.size())};
}

void Nap(int milliseconds) { std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds)); }

bool Meet() {
  static std::atomic<int> arrivals;
  const int pair_is_whole_at = (arrivals++ | 1) + 1;
  for (int waited = 0; waited < 20000 && arrivals < pair_is_whole_at; ++waited) Nap(1);
  return arrivals >= pair_is_whole_at;
}

void Log(Context context, int32_t level, const std::string& message, size_t count) {
  context.ParallelFor(count, 1, [&](size_t begin, size_t end) {
    while (begin++ < end) context.Log(static_cast<lazyplug::LogLevel>(level), message);
  });
}

std::tuple<std::string, Ints, size_t> Settings(Context context) {
  return {context.Config<std::string>("greeting"), context.Config<Ints>("sizes"), context.thread_count()};
}

lazyplug::Result<int64_t> AskTiny(Context context) {
  return lazyplug::Import<int64_t()>(context, "tiny.starts")();
}

std::map<std::string, std::string> Latin1(bool as_key) {
  return {{as_key ? "caf\xe9" : "", as_key ? "" : "caf\xe9"}};
}

}  // namespace

LAZYPLUG_PLUGIN(probe, "1.2.3", plugin) {
  plugin.Export<Add>("add");
  plugin.Export<Scale>("scale");
  plugin.Export<KindOf>("kind_of");
  plugin.Export<Latin1>("latin1");
  plugin.Export<Echo<std::string_view>>("echo_str");
  plugin.Export<Echo<std::span<const std::byte>>>("echo_bytes");
  plugin.Export<EchoLists>("echo_lists");
  plugin.Export<Layout>("layout");
  plugin.Export<Copy>("copy");
  plugin.Export<Reverse>("reverse");
  plugin.Export<FirstFloat>("first_float");
  plugin.Export<Iota>("iota");
  plugin.Export<Constant>("constant");
  plugin.Export<NewCounter>("new_counter");
  plugin.Export<Advance>("advance");
  plugin.Export<NewToken>("new_token");
  plugin.Export<Echo<Handle>>("echo_handle");
  plugin.Export<LiveCounters>("live_counters");
  plugin.Export<Fail>("fail");
  plugin.Export<Meet>("meet");
  plugin.Export<Nap>("nap");
  plugin.Export<Log>("log");
  plugin.Export<Settings>("settings");
  plugin.Export<AskTiny>("ask_tiny");
}
