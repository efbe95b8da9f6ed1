#include "runtime/reports/errors.hpp"

#include <algorithm>
#include <lazyplug/registry.hpp>

#include "base/text.hpp"

namespace lazyplug::runtime {

Error Describe(std::string_view headline, const base::Fault& fault, Subject subject) {
  std::string text = base::Cat(headline, ": ");
  for (const char c : fault.cause) {
    text += c;
    if (c == '\n') text += "  ";  // a nested error has lines of its own, which must not read as ours
  }
  text += base::Cat(fault.detail, "\n  manifest: ", catalog::Place(subject.entry, subject.position));
  if (!subject.library.empty()) text += base::Cat("\n  library: ", subject.library);
  if (!subject.reason.empty()) text += base::Cat("\n  needed for: ", subject.reason);
  if (subject.chain.size() > 1)
    text += base::Cat("\n  chain: ", base::JoinChain(subject.chain, subject.omitted));
  if (subject.chain.empty()) subject.chain.push_back(subject.entry.name());
  return {.code = fault.code,
          .message = base::Cat(text, "\n  remedy: ", fault.remedy),
          .plugin = subject.entry.name(),
          .file = subject.library.empty() ? subject.entry.manifest.file : std::string(subject.library),
          .cause = fault.cause,
          .remedy = fault.remedy,
          .chain = std::move(subject.chain)};
}

Error Describe(const base::Fault& fault) {
  return {.code = fault.code,
          .message =
              base::Cat(fault.cause, fault.detail, fault.remedy.empty() ? "" : "\n  remedy: ", fault.remedy),
          .cause = fault.cause,
          .remedy = fault.remedy};
}

void PassThrough(const catalog::Entry& plugin, Error& error) {
  if (error.cause.empty()) error.cause = error.message;
  if (error.plugin.empty()) error.plugin = plugin.name();
  if (error.file.empty() && error.plugin == plugin.name()) error.file = plugin.manifest.file;
  if (std::ranges::count(error.chain, plugin.name()) == 0)
    error.chain.insert(error.chain.begin(), plugin.name());
}

Error ClosedError(std::string_view reason) {
  return Describe({ErrorCode::kClosed, "the registry is closed",
                   "close it after its last use, or open another", base::Cat("\n  needed for: ", reason)});
}

}  // namespace lazyplug::runtime

const char* lazyplug::ErrorCodeName(ErrorCode code) noexcept {
  // clang-format off
  switch (code) {
    case ErrorCode::kFailed: break;
    case ErrorCode::kInvalidArgument: return "invalid_argument";
    case ErrorCode::kWrongType: return "wrong_type";
    case ErrorCode::kOutOfMemory: return "out_of_memory";
    case ErrorCode::kBadResult: return "bad_result";
    case ErrorCode::kSignatureMismatch: return "signature_mismatch";
    case ErrorCode::kUndeclaredDependency: return "undeclared_dependency";
    case ErrorCode::kUnreachableDuringInit: return "unreachable_during_init";
    case ErrorCode::kClosed: return "closed";
    case ErrorCode::kOutOfResources: return "out_of_resources";
    case ErrorCode::kCrashed: return "crashed";
    case ErrorCode::kTimedOut: return "timed_out";
    case ErrorCode::kUnsupportedDevice: return "unsupported_device";
    case ErrorCode::kNotFound: return "not_found";
    case ErrorCode::kBadManifest: return "bad_manifest";
    case ErrorCode::kDisabled: return "disabled";
    case ErrorCode::kMissingDependency: return "missing_dependency";
    case ErrorCode::kVersionConflict: return "version_conflict";
    case ErrorCode::kCycle: return "cycle";
    case ErrorCode::kNoProvider: return "no_provider";
    case ErrorCode::kBadOption: return "bad_option";
    case ErrorCode::kStaleIndex: return "stale_index";
    case ErrorCode::kShadowed: return "shadowed";
    case ErrorCode::kUnavailable: return "unavailable";
    case ErrorCode::kLibraryMissing: return "library_missing";
    case ErrorCode::kLibraryDamaged: return "library_damaged";
    case ErrorCode::kWrongMachine: return "wrong_machine";
    case ErrorCode::kLibraryDependencyMissing: return "library_dependency_missing";
    case ErrorCode::kUndefinedSymbol: return "undefined_symbol";
    case ErrorCode::kLoadFailed: return "load_failed";
    case ErrorCode::kNoEntryPoint: return "no_entry_point";
    case ErrorCode::kNeedsNewerLazyplug: return "needs_newer_lazyplug";
    case ErrorCode::kManifestMismatch: return "manifest_mismatch";
    case ErrorCode::kRestartRequired: return "restart_required";
    case ErrorCode::kInitFailed: return "init_failed";
    case ErrorCode::kInterfaceTooOld: return "interface_too_old";
    case ErrorCode::kAbiMismatch: return "abi_mismatch";
  }
  // clang-format on
  return "failed";
}
