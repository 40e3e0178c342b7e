#include "worker/sandbox.hpp"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <linux/landlock.h>
#include <seccomp.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "base/environment.hpp"
#include "base/error.hpp"

namespace kf {
namespace {

// Newer than Debian 12's headers, and so spelled out. Each comment names the Landlock ABI that brought it.
constexpr std::uint64_t access_of_first_abi = (1U << 13) - 1;
constexpr std::uint64_t access_refer = 1U << 13;     // 2
constexpr std::uint64_t access_truncate = 1U << 14;  // 3
constexpr std::uint64_t scope_signal = 1U << 1;      // 6
struct RulesetAttributes {
  std::uint64_t handled_files = 0;
  std::uint64_t handled_network = 0;
  std::uint64_t scoped = 0;
};

constexpr std::uint64_t access_read =
    LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR;
constexpr std::uint64_t access_to_files = LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE |
                                          LANDLOCK_ACCESS_FS_WRITE_FILE | access_truncate;

/// Landlock also denies /proc's view into the memory and environment of processes outside the sandbox.
BackendPaths system_paths() {
  BackendPaths paths{{"/bin", "/lib", "/lib64", "/usr/bin", "/usr/include", "/usr/lib", "/usr/lib64",
                      "/usr/libexec", "/usr/share", "/usr/local/include", "/usr/local/lib",
                      "/etc/ld.so.cache", "/proc", "/sys", "/dev/urandom", "/dev/random"},
                     // The CUDA driver does not start unless it can name its threads.
                     {"/dev/null", "/dev/zero", "/proc/self/task"}};
  for (const fs::path& folder : environment_folders("LD_LIBRARY_PATH")) paths.readable.push_back(folder);
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator("/dev", ignored)) {
    if (entry.path().filename().string().starts_with("nvidia")) paths.writable.push_back(entry.path());
  }
  return paths;
}

void allow(const Descriptor& ruleset, const std::string& path, std::uint64_t access) {
  const Descriptor target(::open(path.c_str(), O_PATH | O_CLOEXEC));
  if (!target) return;
  std::error_code ignored;
  const landlock_path_beneath_attr rule{fs::is_directory(path, ignored) ? access : access & access_to_files,
                                        target.get()};
  ::syscall(SYS_landlock_add_rule, ruleset.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
}

/// Returns an errno.
int confine_files(const BackendPaths& extra) {
  const long abi = ::syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
  if (abi < 1) return errno;
  RulesetAttributes attributes;
  attributes.handled_files =
      access_of_first_abi | (abi >= 2 ? access_refer : 0) | (abi >= 3 ? access_truncate : 0);
  attributes.scoped = abi >= 6 ? scope_signal : 0;
  const Descriptor ruleset(
      static_cast<int>(::syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0)));
  if (!ruleset) return errno;
  const std::uint64_t access_write =
      attributes.handled_files & ~(LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_BLOCK);
  for (const BackendPaths& paths : {system_paths(), extra}) {
    for (const std::string& path : paths.readable) allow(ruleset, path, access_read);
    for (const std::string& path : paths.writable) allow(ruleset, path, access_write);
  }
  return ::syscall(SYS_landlock_restrict_self, ruleset.get(), 0) == 0 ? 0 : errno;
}

/// Returns an errno.
int confine_system_calls() {
  const std::unique_ptr<void, void (*)(void*)> filter(seccomp_init(SCMP_ACT_ALLOW), seccomp_release);
  if (!filter) return ENOSYS;
  int status = 0;
  const auto deny = [&](const char* call, int error, std::initializer_list<scmp_arg_cmp> conditions = {}) {
    const int number = seccomp_syscall_resolve_name(call);
    if (number == __NR_SCMP_ERROR || status != 0) return;
    status = seccomp_rule_add_array(filter.get(), SCMP_ACT_ERRNO(error), number, conditions.size(),
                                    conditions.begin());
  };
  // The CUDA driver listens on a local socket. Without connect and datagrams, such a socket reaches nobody.
  constexpr scmp_datum_t type_mask = 0xf;
  for (const char* call : {"socket", "socketpair"}) {
    deny(call, EACCES, {{0, SCMP_CMP_NE, AF_UNIX, 0}});
    for (const scmp_datum_t type : {SOCK_DGRAM, SOCK_RAW})
      deny(call, EACCES, {{1, SCMP_CMP_MASKED_EQ, type_mask, type}});
  }
  deny("connect", ENOENT);  // What the driver expects of an MPS server that is not running.
  // Landlock leaves a file's mode and owner open to change, and a new process group would outlive the worker.
  for (const char* call : {"io_uring_setup",
                           "ptrace",
                           "process_vm_readv",
                           "process_vm_writev",
                           "pidfd_getfd",
                           "bpf",
                           "keyctl",
                           "add_key",
                           "request_key",
                           "init_module",
                           "finit_module",
                           "delete_module",
                           "kexec_load",
                           "kexec_file_load",
                           "reboot",
                           "open_by_handle_at",
                           "setns",
                           "unshare",
                           "setsid",
                           "setpgid",
                           "chown",
                           "lchown",
                           "fchown",
                           "fchownat"}) {
    deny(call, EPERM);
  }
  // Linkers mark their output executable, so this one reports success and does nothing.
  for (const char* call : {"chmod", "fchmod", "fchmodat", "fchmodat2"}) deny(call, 0);
  return -(status != 0 ? status : seccomp_load(filter.get()));
}

}  // namespace

std::string enter_sandbox(const BackendPaths& paths) {
  ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  std::vector<std::string> problems;
  if (const int error = confine_files(paths); error != 0) {
    problems.push_back(fmt::format("files are not confined (Landlock: {})", errno_text(error)));
  }
  if (const int error = confine_system_calls(); error != 0) {
    problems.push_back(fmt::format("the network is not blocked (seccomp: {})", errno_text(error)));
  }
  return fmt::format("{}", fmt::join(problems, "; "));
}

}  // namespace kf
