/* Winsock's start, look-ups, the flags of files that libuv ignores here, and signals. */
#include "io/file.h"
#include "io/windows/internal.h"

#include <stdlib.h>

wchar_t *noh__widen(const char *text) {
  int length = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, -1, NULL, 0);
  wchar_t *wide = length > 0 ? noh__io_alloc((size_t)length * sizeof *wide) : NULL;
  if (wide)
    MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, length);
  return wide;
}

/* It is never ended, and libuv does not end its own start either. */
static void start_winsock(void) { (void)WSAStartup(MAKEWORD(2, 2), &(WSADATA){0}); }

int noh__system_prepare(void) {
  static uv_once_t once = UV_ONCE_INIT;
  uv_once(&once, start_winsock);
  return 0;
}

int noh__system_look_up(const char *host, struct addrinfo **list) {
  (void)noh__system_prepare();
  int result = getaddrinfo(host, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, list);
  return result == 0 ? 0 : result == EAI_AGAIN ? EAGAIN : result == EAI_MEMORY ? ENOMEM : ENOENT;
}

/* Makes a file to which only this process's user has access. */
static int create_private(const wchar_t *path) {
  union {
    TOKEN_USER about;
    char room[sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE];
  } user;
  union {
    ACL list;
    char room[sizeof(ACL) + sizeof(ACCESS_ALLOWED_ACE) + SECURITY_MAX_SID_SIZE];
  } access;
  SECURITY_DESCRIPTOR security;
  HANDLE token;
  DWORD size;
  if (!OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token))
    return errno_of_code(GetLastError());
  bool ready =
      GetTokenInformation(token, TokenUser, &user, sizeof user, &size) &&
      InitializeAcl(&access.list, sizeof access, ACL_REVISION) &&
      AddAccessAllowedAce(&access.list, ACL_REVISION, FILE_ALL_ACCESS, user.about.User.Sid) &&
      InitializeSecurityDescriptor(&security, SECURITY_DESCRIPTOR_REVISION) &&
      SetSecurityDescriptorDacl(&security, TRUE, &access.list, FALSE) &&
      SetSecurityDescriptorControl(&security, SE_DACL_PROTECTED, SE_DACL_PROTECTED);
  SECURITY_ATTRIBUTES attributes = {sizeof attributes, &security, FALSE};
  HANDLE file = ready ? CreateFileW(path, GENERIC_WRITE,
                                    FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                                    &attributes, CREATE_NEW, FILE_ATTRIBUTE_NORMAL, NULL)
                      : INVALID_HANDLE_VALUE;
  int error = file == INVALID_HANDLE_VALUE ? errno_of_code(GetLastError()) : 0;
  if (error == 0)
    CloseHandle(file);
  CloseHandle(token);
  return error;
}

static bool is_link(const char *path) {
  uv_fs_t request;
  noh_file_facts facts = {0};
  return noh__fs_end_stat(&request, uv_fs_lstat(NULL, &request, path, NULL), &facts) == 0 &&
         facts.kind == NOH_FILE_IS_LINK;
}

int noh__before_opening(const char *path, unsigned *flags) {
  const unsigned creating = NOH_FILE_CREATE | NOH_FILE_EXCLUSIVE;
  if ((*flags & NOH_FILE_NO_FOLLOW) && is_link(path))
    return ELOOP;
  if (!(*flags & NOH_FILE_PRIVATE) || !(*flags & creating))
    return 0;
  wchar_t *wide = noh__widen(path);
  int error = wide ? create_private(wide) : EILSEQ;
  free(wide);
  if (error == EEXIST && !(*flags & NOH_FILE_EXCLUSIVE))
    error = 0;
  *flags &= ~creating; /* so that libuv makes no file that others can read */
  return error;
}

/* Ctrl+C, Ctrl+Break, and the closing of the console. */
bool noh__signal_can_come(int number) {
  return number == SIGINT || number == SIGBREAK || number == SIGHUP;
}
