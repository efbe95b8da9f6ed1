#include "platform/windows/owner.hpp"

#include <aclapi.h>

#include <functional>
#include <memory>

#include "platform/file.hpp"

namespace lazyplug::platform {
namespace {

PSID ThisUser() {
  static struct Token {
    Token() {
      HANDLE token = nullptr;
      DWORD size = 0;
      OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token);
      if (!GetTokenInformation(token, TokenUser, &user, sizeof user + sizeof room, &size))
        CreateWellKnownSid(WinNullSid, nullptr, user.User.Sid = room, &(size = sizeof room));
      CloseHandle(token);
    }
    TOKEN_USER user;
    char room[SECURITY_MAX_SID_SIZE];
  } token;
  return token.user.User.Sid;
}

bool IsTrusted(PSID who) {
  return who != nullptr && (EqualSid(who, ThisUser()) || IsWellKnownSid(who, WinLocalSystemSid) ||
                            IsWellKnownSid(who, WinBuiltinAdministratorsSid));
}

}  // namespace

uint32_t UserId() {
  const std::string_view bytes(static_cast<const char*>(ThisUser()), GetLengthSid(ThisUser()));
  return static_cast<uint32_t>(std::hash<std::string_view>()(bytes));
}

// Those who may change anything do not count.
bool File::IsThisUsersAlone() const {
  if (!ok()) return false;
  PSID owner = nullptr;
  PACL rights = nullptr;
  PSECURITY_DESCRIPTOR whole = nullptr;
  if (GetSecurityInfo(windows::HandleOf(handle_), SE_FILE_OBJECT,
                      OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION, &owner, nullptr, &rights,
                      nullptr, &whole) != ERROR_SUCCESS)
    return false;
  const std::unique_ptr<void, decltype(&LocalFree)> freed(whole, &LocalFree);
  if (!IsTrusted(owner) || rights == nullptr) return false;
  constexpr DWORD kChanging =
      FILE_WRITE_DATA | FILE_APPEND_DATA | WRITE_DAC | WRITE_OWNER | GENERIC_WRITE | GENERIC_ALL;
  void* entry = nullptr;
  for (DWORD i = 0; GetAce(rights, i, &entry); ++i) {
    auto& grant = *static_cast<ACCESS_ALLOWED_ACE*>(entry);
    if (grant.Header.AceType == ACCESS_DENIED_ACE_TYPE || (grant.Mask & kChanging) == 0) continue;
    if (grant.Header.AceType != ACCESS_ALLOWED_ACE_TYPE || !IsTrusted(&grant.SidStart)) return false;
  }
  return true;
}

HANDLE windows::CreateForThisUser(const std::wstring& path) {
  alignas(DWORD) char room[sizeof(ACL) + sizeof(ACCESS_ALLOWED_ACE) + SECURITY_MAX_SID_SIZE];
  auto* rights = reinterpret_cast<ACL*>(room);
  InitializeAcl(rights, sizeof room, ACL_REVISION);
  AddAccessAllowedAce(rights, ACL_REVISION, FILE_ALL_ACCESS, ThisUser());
  SECURITY_DESCRIPTOR descriptor;
  InitializeSecurityDescriptor(&descriptor, SECURITY_DESCRIPTOR_REVISION);
  SetSecurityDescriptorDacl(&descriptor, TRUE, rights, FALSE);
  SetSecurityDescriptorControl(&descriptor, SE_DACL_PROTECTED, SE_DACL_PROTECTED);  // it inherits nothing
  SECURITY_ATTRIBUTES attributes{sizeof attributes, &descriptor, FALSE};
  return CreateFileW(path.c_str(), GENERIC_WRITE, 0, &attributes, CREATE_NEW, FILE_ATTRIBUTE_NORMAL, nullptr);
}

}  // namespace lazyplug::platform
