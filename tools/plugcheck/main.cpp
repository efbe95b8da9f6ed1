// The only file that includes CLI11, which is slow to compile.

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>
#include <utility>

#include "base/real.hpp"
#include "base/text.hpp"
#include "platform/path.hpp"
#include "plugcheck/commands/commands.hpp"
#include "plugcheck/platform/stack.hpp"
#include "plugcheck/platform/streams.hpp"
#include "plugcheck/support/escape.hpp"
#include "plugcheck/support/failure.hpp"
#include "plugcheck/support/paths.hpp"
#include "plugcheck/support/terminal.hpp"
#include "plugcheck/support/text.hpp"

namespace plugcheck {
namespace {

template <typename Number>
Number ParseOptionNumber(const Option& option, const std::string& text) {
  Number number{};
  const auto [end, error] = lazyplug::base::FromChars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || text.starts_with('-') ||
      !std::isfinite(number)) {
    throw Failure(option.name + " needs a " + (std::is_integral_v<Number> ? "whole " : "") +
                  "number, 0 or more, not " + Quoted(text));
  }
  return number;
}

// CLI11 reads "[a,b]" and "{}" as lists and "++" as a mark, and loses its place after "--". So this stands
// before each argument that it must take as it is.
constexpr char kShield = '\x1F';

std::vector<std::string> Shielded(const std::vector<std::string>& arguments) {
  std::vector<std::string> shielded;
  bool past_options = false;
  for (const std::string& text : arguments) {
    if (text == "--" && !std::exchange(past_options, true)) continue;
    const bool special =
        past_options || text.starts_with('[') || text == "{}" || text == "++" || text.starts_with(kShield);
    shielded.push_back(special ? kShield + text : text);
  }
  return shielded;
}

void Store(const Option& option, std::string text) {
  if (text.starts_with(kShield)) text.erase(0, 1);
  if (option.is_path) text = lazyplug::platform::WithSlashes(text);
  if (!option.choices.empty() && std::ranges::find(option.choices, text) == option.choices.end()) {
    throw Failure(option.name + " must be one of " + Join(option.choices, ", ") + ", not " + Quoted(text));
  }
  if (const auto* string = std::get_if<std::string*>(&option.target)) {
    **string = text;
  } else if (const auto* list = std::get_if<std::vector<std::string>*>(&option.target)) {
    (*list)->push_back(text);
  } else if (const auto* whole = std::get_if<std::optional<std::uint32_t>*>(&option.target)) {
    **whole = ParseOptionNumber<std::uint32_t>(option, text);
  } else {
    *std::get<std::optional<double>*>(option.target) = ParseOptionNumber<double>(option, text);
  }
}

void AddOption(CLI::App& app, const Option& option) {
  if (const auto* flag = std::get_if<bool*>(&option.target)) {
    app.add_flag_callback(option.name, [target = *flag] { *target = true; }, option.help);
    return;
  }
  const auto* list = std::get_if<std::vector<std::string>*>(&option.target);
  const auto store = [option, list = list != nullptr ? *list : nullptr](const CLI::results_t& texts) {
    if (list != nullptr) list->clear();
    for (const std::string& text : texts) Store(option, text);
    return true;
  };
  CLI::Option* added = app.add_option(option.name, CLI::callback_t(store), option.help);
  added->required(option.required);
  added->type_name(option.choices.empty() ? option.value_name : Join(option.choices, "|"));
  if (list == nullptr) {
    added->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  } else if (added->get_positional()) {
    added->expected(1, -1)->allow_extra_args();
  } else {
    added->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  }
}

// A first argument that is no command is a path to check, unless it looks like a misspelt command.
void InsertDefaultCommand(std::vector<std::string>& arguments, const std::vector<CommandEntry>& commands) {
  const std::string& first = arguments.front();
  std::vector<std::string_view> names = {"-h", "--help", "--version"};
  for (const CommandEntry& entry : commands) names.push_back(entry.name);
  if (std::ranges::count(names, first) > 0) return;
  const std::string_view nearest = lazyplug::base::Nearest(first, names);
  if (!nearest.empty() && !Exists(first)) {
    throw Failure(Quoted(first) + " is neither a command nor a path; did you mean " + Quoted(nearest) + "?");
  }
  if (first == "help" && !Exists(first)) {
    throw Failure("there is no command 'help'; see 'plugcheck --help' or 'plugcheck COMMAND --help'");
  }
  for (const CommandEntry& entry : commands) {
    if (first.starts_with('-') && std::ranges::count(arguments, entry.name) > 0 && !Exists(entry.name)) {
      throw Failure("the command " + Quoted(entry.name) + " must come before the options");
    }
  }
  arguments.insert(arguments.begin(), "check");
}

std::string Examples(const std::vector<std::string>& examples) {
  return (examples.size() == 1 ? "Example:\n  plugcheck " : "Examples:\n  plugcheck ") +
         Join(examples, "\n  plugcheck ") + "\n\n";
}

std::string Help(const CLI::App& app, const std::vector<CommandEntry>& commands) {
  std::vector<std::string> overview;
  for (const CommandEntry& entry : commands) {
    if (app.got_subcommand(entry.name)) return Examples(entry.examples) + app.help();
    if (entry.name == "check" || entry.name == "speedup") overview.push_back(entry.examples.front());
  }
  return Examples(overview) + app.help();
}

int RunCommandLine(std::vector<std::string> arguments, const std::vector<CommandEntry>& commands) {
  CLI::App app("Finds what loads too early in plugins, Python packages and programs, and puts it off.",
               "plugcheck");
  app.set_version_flag("--version", "plugcheck " PLUGCHECK_VERSION);
  app.require_subcommand(1);
  app.allow_windows_style_options(false);  // "/src" and "//server/share" are paths
  app.footer(
      "'plugcheck PATH...' is short for 'plugcheck check PATH...'.\n"
      "'plugcheck COMMAND --help' has examples and options.\n"
      "Exit status: 0 no error, 1 errors found, 2 plugcheck could not do its job.");
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");

  std::string color = "auto";
  for (const CommandEntry& entry : commands) {
    Options options;
    entry.command->Declare(options);
    options.push_back({.name = "--color",
                       .target = &color,
                       .help = "When to use colour",
                       .choices = {"auto", "always", "never"}});
    CLI::App* parser =
        app.add_subcommand(entry.name, entry.summary)
            ->group("Commands")
            ->footer("There is more in lazyplug's source tree, in docs/reference/" + entry.page);
    for (const Option& option : options) AddOption(*parser, option);
  }

  if (arguments.empty()) {
    PrintAside(Help(app, commands));
    return kExitFailure;
  }
  InsertDefaultCommand(arguments, commands);
  const std::string name = arguments.front();
  arguments = Shielded(arguments);
  try {
    app.parse(std::vector(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::CallForVersion& request) {
    Print(std::string(request.what()) + "\n");
    return kExitClean;
  } catch (const CLI::Success&) {
    Print(Help(app, commands));
    return kExitClean;
  } catch (const CLI::ParseError& error) {
    throw Failure(Replaced(error.what(), {&kShield, 1}, "") + ("; see 'plugcheck " + name + " --help'"));
  }
  if (color != "auto") SetColor(color == "always");
  return std::ranges::find(commands, name, &CommandEntry::name)->command->Run();
}

}  // namespace
}  // namespace plugcheck

int main(int argc, char** argv) {
  try {
    plugcheck::ServeIfChild();
    plugcheck::platform::SetUpStreams();
    const auto commands = plugcheck::MakeCommands();
    int status = 0;
    plugcheck::platform::WithUsualStack(
        [&] { status = plugcheck::RunCommandLine({argv + 1, argv + argc}, commands); });
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      throw plugcheck::Failure(std::string("cannot write to standard output: ") + std::strerror(errno));
    }
    std::exit(status);  // without the time that freeing what the command holds would take
  } catch (const std::exception& error) {
    std::fflush(stdout);
    const bool no_memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
    std::string_view rest = no_memory ? "out of memory; allow more, or check less at once" : error.what();
    for (const char* prefix = "plugcheck: error: "; !rest.empty(); prefix = "  ")
      plugcheck::PrintAside(prefix + plugcheck::Printable(plugcheck::TakeLine(rest)) + "\n");
    return plugcheck::kExitFailure;
  }
}
