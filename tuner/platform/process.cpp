#include "platform/process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <system_error>

#include "platform/host.hpp"

namespace cltune {
namespace {

constexpr int channel_descriptor = 3;
constexpr int out_of_resources_code = 75;  // EX_TEMPFAIL.
constexpr off_t kept_at_each_end = 4096;

// Duplicates a descriptor to a number of 10 or more, which the child's dup2 calls cannot overwrite.
Descriptor duplicate_high(int descriptor) {
  return Descriptor(descriptor < 0 ? -1 : fcntl(descriptor, F_DUPFD_CLOEXEC, 10));
}

// The null-terminated list that exec takes.
std::vector<char*> exec_list(const std::vector<std::string>& texts) {
  std::vector<char*> list(texts.size() + 1);
  for (std::size_t k = 0; k < texts.size(); ++k) list[k] = const_cast<char*>(texts[k].c_str());
  return list;
}

std::vector<std::string> environment_with(const std::vector<std::string>& variables) {
  std::vector<std::string> settings = whole_environment();
  for (const auto& variable : variables) {
    const std::string prefix = variable.substr(0, variable.find('=') + 1);
    std::erase_if(settings, [&](const auto& old) { return old.starts_with(prefix); });
    settings.push_back(variable);
  }
  return settings;
}

struct ChildSetup {
  char* const* arguments;
  char* const* environment;
  const char* folder;
  int input, output, channel, report;
  pid_t parent;  // Or 0, if the child is to outlive it.
};

// An application's pipes, sockets and locks must end when it closes them, but C and C++ open inheritable descriptors.
void close_at_exec_from(int first) {
#ifdef SYS_close_range
  constexpr unsigned only_at_exec = 1U << 2;  // CLOSE_RANGE_CLOEXEC, which older headers lack.
  if (syscall(SYS_close_range, first, ~0U, only_at_exec) == 0) return;
#endif
  // Linux before 5.11 needs a call for each. The limit may be a billion, but descriptors take the lowest free number.
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const auto end = static_cast<int>(std::min<rlim_t>(limit.rlim_cur, 1 << 16));
  for (int descriptor = first; descriptor < end; ++descriptor) fcntl(descriptor, F_SETFD, FD_CLOEXEC);
}

// Runs between vfork and exec in the parent's memory, so it may make only async-signal-safe calls.
[[noreturn]] void exec_child(const ChildSetup& setup) {
  setpgid(0, 0);
  // Ignored and blocked signals outlast exec. With SIGCHLD ignored, a driver cannot wait for its linker.
  for (int number = 1; number < NSIG; ++number) signal(number, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  if (setup.parent != 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != setup.parent) _exit(1);
  }
  const rlimit no_core{0, 0};  // Crashes are routine, and a large problem's core dump would fill the disk.
  setrlimit(RLIMIT_CORE, &no_core);
  close_at_exec_from(STDERR_FILENO + 1);
  dup2(setup.input, STDIN_FILENO);
  dup2(setup.output, STDOUT_FILENO);
  dup2(setup.output, STDERR_FILENO);
  if (setup.channel >= 0) dup2(setup.channel, channel_descriptor);
  if (*setup.folder == '\0' || chdir(setup.folder) == 0) {
    execvpe(setup.arguments[0], setup.arguments, setup.environment);
  }
  const int error = errno;
  _exit(write(setup.report, &error, sizeof error) > 0 ? 127 : 126);
}

// fork would copy the page tables of an application that holds gigabytes, and run its libraries' fork handlers.
// posix_spawn cannot tie the child's life to the parent's.
[[gnu::noinline]] pid_t start_child(const ChildSetup& setup) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);  // The parent's handlers must not run in the child.
  const pid_t child = vfork();                  // NOLINT(bugprone-unsafe-functions)
  if (child == 0) exec_child(setup);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return child;
}

ProcessEnd describe_end(int status) {
  if (!WIFSIGNALED(status)) {
    const int code = WEXITSTATUS(status);
    if (code == out_of_resources_code)
      return {"exit code 75 (out of memory, disk space or descriptors)", true, false, true};
    return {fmt::format("exit code {}", code), true, code == 0};
  }
  const int number = WTERMSIG(status);
  const char* name = sigabbrev_np(number);
  constexpr std::array sent_from_outside{SIGKILL, SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGXCPU, SIGXFSZ};
  return {fmt::format("SIG{} ({})", name != nullptr ? name : "NAL", strsignal(number)), true, false,
          std::count(sent_from_outside.begin(), sent_from_outside.end(), number) > 0, number == SIGABRT};
}

// Drivers abort, or use a null pointer, when an allocation fails. The crashing thread's errno still shows the cause.
void on_crash(int number) {
  if (is_resource_error(errno)) _exit(out_of_resources_code);
  raise(number);
}

void handle_once(int number, void (*handler)(int)) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(number, &action, nullptr);
}

std::atomic<bool>* interruption_flag = nullptr;

// `timeout` signals both its child and the child's group, so a repeat that comes at once is part of the same request.
void on_interruption(int number) {
  constexpr std::chrono::milliseconds same_request{500};
  static std::array<std::atomic<std::chrono::steady_clock::time_point>, NSIG> first_at;
  const auto now = std::chrono::steady_clock::now();
  *interruption_flag = true;
  if (std::chrono::steady_clock::time_point first;
      !first_at[static_cast<std::size_t>(number)].compare_exchange_strong(first, now) && now - first >= same_request) {
    signal(number, SIG_DFL);
    raise(number);
  }
}

}  // namespace

int run_in_foreground(const std::vector<std::string>& arguments, const std::vector<std::string>& variables) {
  sigset_t watched;
  sigset_t before;
  sigemptyset(&watched);
  for (const int number : {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGCHLD}) sigaddset(&watched, number);
  pthread_sigmask(SIG_BLOCK, &watched, &before);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &before);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t child = 0;
  const int error = posix_spawnp(&child, arguments.front().c_str(), nullptr, &attributes, exec_list(arguments).data(),
                                 exec_list(environment_with(variables)).data());
  posix_spawnattr_destroy(&attributes);
  const timespec a_while{0, 100'000'000};
  int status = 0;
  while (error == 0 && waitpid(child, &status, WNOHANG) == 0) {
    const int number = sigtimedwait(&watched, nullptr, &a_while);
    if (number == SIGTERM || number == SIGHUP) ::kill(child, number);  // The terminal sends the others to both.
  }
  for (const timespec now{}; sigtimedwait(&watched, nullptr, &now) > 0;) continue;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (error != 0) throw std::system_error(error, std::generic_category());
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

Descriptor become_worker() {
  prctl(PR_SET_NAME, "cltune-worker");
  for (const int number : {SIGABRT, SIGSEGV}) handle_once(number, on_crash);
  // A driver may start a linker, which must not keep the channel open after this process dies.
  fcntl(channel_descriptor, F_SETFD, FD_CLOEXEC);
  return Descriptor(channel_descriptor);
}

void reclaim_abort_handler() { handle_once(SIGABRT, on_crash); }

void take_over_signals(std::atomic<bool>& flag) {
  interruption_flag = &flag;
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    // nohup ignores SIGHUP, and must keep its effect.
    if (number != SIGHUP || signal(number, SIG_IGN) != SIG_IGN) signal(number, on_interruption);
  }
  signal(SIGCHLD, SIG_DFL);
}

Process::Process(const std::vector<std::string>& arguments, const std::string& folder, int channel,
                 const std::vector<std::string>& variables, bool outlives_parent)
    : output_(duplicate_high(Descriptor(memfd_create("cltune-output", MFD_CLOEXEC)).get())) {
  const std::vector<char*> words = exec_list(arguments);
  const std::vector<std::string> entries = environment_with(variables);
  const std::vector<char*> settings = exec_list(entries);
  int ends[2] = {-1, -1};
  if (!output_ || fcntl(output_.get(), F_SETFL, O_APPEND) != 0 || pipe2(ends, O_CLOEXEC) != 0) {
    throw std::system_error(errno, std::generic_category());
  }
  const Descriptor reports(ends[0]);
  {
    const Descriptor report = duplicate_high(Descriptor(ends[1]).get());
    const Descriptor input = duplicate_high(Descriptor(open("/dev/null", O_RDONLY | O_CLOEXEC)).get());
    const Descriptor passed = duplicate_high(channel);
    const ChildSetup setup{words.data(),  settings.data(), folder.c_str(), input.get(),
                           output_.get(), passed.get(),    report.get(),   outlives_parent ? 0 : getpid()};
    id_ = start_child(setup);
    if (id_ < 0) throw std::system_error(errno, std::generic_category());
  }
  int error = 0;
  if (TEMP_FAILURE_RETRY(read(reports.get(), &error, sizeof error)) > 0) {
    wait();
    throw std::system_error(error, std::generic_category());
  }
}

Process::~Process() {
  kill();
  wait();
}

bool Process::ended() {
  siginfo_t info{};
  return end_ || waitid(P_PID, static_cast<id_t>(id_), &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

void Process::interrupt() {
  if (!ended()) ::kill(id_, SIGINT);
}

void Process::abandon() {
  kill();
  end_ = ProcessEnd{"SIGKILL (Killed)"};
}

void Process::kill() {
  if (!end_) ::kill(-id_, SIGKILL);  // Until the child is reaped, its id cannot name another process group.
}

ProcessEnd Process::wait() {
  if (int status = 0; !end_) {
    const bool known = TEMP_FAILURE_RETRY(waitpid(id_, &status, 0)) == id_;
    end_ = known ? describe_end(status) : ProcessEnd{"an unknown status", false, true};
  }
  return *end_;
}

void Process::limit_output() const {
  const off_t size = lseek(output_.get(), 0, SEEK_END);
  if (size < 1 << 20) return;
  fallocate(output_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, kept_at_each_end, size - 2 * kept_at_each_end);
}

std::string Process::take_output() {
  const off_t size = lseek(output_.get(), 0, SEEK_END);
  if (size <= 0) return "";
  const auto part = [&](off_t offset, off_t length) {
    std::string text(static_cast<std::size_t>(length), '\0');
    text.resize(static_cast<std::size_t>(std::max<ssize_t>(pread(output_.get(), text.data(), text.size(), offset), 0)));
    return text;
  };
  const off_t omitted = size - 2 * kept_at_each_end;
  const std::string text = omitted <= 0 ? part(0, size)
                                        : fmt::format("{}\n... {} bytes left out ...\n{}", part(0, kept_at_each_end),
                                                      omitted, part(size - kept_at_each_end, kept_at_each_end));
  return ftruncate(output_.get(), 0) == 0 ? text : "";
}

ProcessOfOrigin::ProcessOfOrigin() : id_(getpid()) {}

bool ProcessOfOrigin::is_this_process() const { return getpid() == id_; }

// The shell reads from a pipe that only this process can write to, so its last `read` ends when this process does.
CleanUpAfterKill::CleanUpAfterKill(const std::string& folder) {
  int ends[2] = {-1, -1};
  if (pipe2(ends, O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category());
  read_end_ = Descriptor(ends[0]);
  write_end_ = Descriptor(ends[1]);
  const std::string script = R"(read -r id <&3 && { read -r _ <&3; kill -s KILL -- "-$id"; }; )"
                             // A captured program lives on, and may add a file while the folder is being emptied.
                             R"(for _ in 1 2 3 4 5; do command -p rm -rf -- "$1" && break; done)";
  shell_.emplace(std::vector<std::string>{"/bin/sh", "-c", script, "cltune-clean-up", folder}, "", read_end_.get(),
                 std::vector<std::string>(), /*outlives_parent=*/true);
}

void CleanUpAfterKill::watch(const Process& child) const {
  if (dprintf(write_end_.get(), "%d\n", child.id()) < 0) throw std::system_error(errno, std::generic_category());
}

}  // namespace cltune
