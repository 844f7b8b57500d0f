#include "support.hpp"

#include <fcntl.h>
#include <grp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <thread>

#include "db/sqlite.hpp"
#include "in_cuda.hpp"
#include "platform/host.hpp"
#include "support/text.hpp"

namespace cltune::harness {
namespace {

namespace fs = std::filesystem;
using ::testing::AssertionFailure;
using ::testing::AssertionResult;
using ::testing::AssertionSuccess;

constexpr const char* pocl_registration = "/etc/OpenCL/vendors/pocl.icd";
constexpr const char* oclgrind_driver = "/usr/lib/oclgrind/liboclgrind-rt-icd.so";
constexpr uid_t nobody = 65534;
constexpr std::chrono::seconds longest_command{240};

bool within(std::chrono::seconds limit, const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return true;
}

// A stream for a child to write, and our end of it, which never blocks.
std::pair<Descriptor, Descriptor> open_stream(bool terminal) {
  if (terminal) {
    Descriptor master(posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC));
    if (!master || unlockpt(master.get()) != 0) throw std::runtime_error("no pseudo-terminal: " + system_message());
    Descriptor slave(open(ptsname(master.get()), O_RDWR | O_NOCTTY | O_CLOEXEC));
    return {std::move(slave), std::move(master)};
  }
  Descriptor writer(memfd_create("output", MFD_CLOEXEC));
  Descriptor reader(open(("/proc/self/fd/" + std::to_string(writer.get())).c_str(), O_RDONLY | O_CLOEXEC));
  return {std::move(writer), std::move(reader)};
}

void drain(const Descriptor& stream, std::string& into) {
  std::array<char, 4096> block{};
  for (ssize_t got = 0; (got = ::read(stream.get(), block.data(), block.size())) > 0;) into.append(block.data(), got);
}

std::vector<char*> pointers_to(const Words& words) {
  std::vector<char*> pointers(words.size() + 1);
  for (std::size_t k = 0; k < words.size(); ++k) pointers[k] = const_cast<char*>(words[k].c_str());
  return pointers;
}

// This process's environment, without what would steer cltune or a driver.
std::map<std::string, std::string> neutral_environment() {
  std::map<std::string, std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (text.starts_with("CLTUNE_") || text.starts_with("POCL_") || text.starts_with("OCL")) continue;
    variables[text.substr(0, text.find('='))] = text.substr(text.find('=') + 1);
  }
  return variables;
}

Words joined(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

void kill_children() {
  for (const auto& entry : fs::directory_iterator("/proc")) {
    std::string status;
    std::getline(std::ifstream(entry.path() / "stat"), status);
    const std::size_t name_end = status.rfind(')');
    if (name_end != std::string::npos && split(status.substr(name_end), ' ').at(2) == std::to_string(getpid())) {
      kill(std::stoi(status), SIGKILL);
    }
  }
}

// Makes `variables` this process's whole environment, and returns the one before.
Variables exchange_environment(const Variables& variables) {
  Variables before;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    before[text.substr(0, text.find('='))] = text.substr(text.find('=') + 1);
  }
  clearenv();
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  return before;
}

}  // namespace

Printed Printed::operator[](const std::string& key) const {
  const Json* member = json_.find(key);
  if (member == nullptr) throw std::runtime_error("no '" + key + "' in " + json_.dump());
  return Printed(*member);
}

std::vector<Printed> Printed::items() const {
  const auto* array = json_.get_if<Json::Array>();
  if (array == nullptr) throw std::runtime_error("not a list: " + json_.dump());
  return {array->begin(), array->end()};
}

std::string Printed::text() const {
  const auto* string = json_.get_if<std::string>();
  return string != nullptr ? *string : json_.dump();
}

double Printed::number() const {
  if (const auto* integer = json_.get_if<std::int64_t>()) return static_cast<double>(*integer);
  if (const auto* real = json_.get_if<double>()) return *real;
  throw std::runtime_error("not a number: " + json_.dump());
}

Printed Ran::json() const {
  if (out.empty())
    throw std::runtime_error("nothing was printed, and the exit code is " + std::to_string(code) + "\n" + err);
  return Printed(Json::parse(out, out));
}

AssertionResult contains(const std::string& text, const std::string& part) {
  return occurrences(text, part) > 0 ? AssertionSuccess() : AssertionFailure() << "no '" << part << "' in:\n" << text;
}

AssertionResult lacks(const std::string& text, const std::string& part) {
  return occurrences(text, part) == 0 ? AssertionSuccess() : AssertionFailure() << "'" << part << "' is in:\n" << text;
}

AssertionResult exited(const Ran& ran, int code) {
  if (ran.code == code) return AssertionSuccess();
  return AssertionFailure() << "the exit code is " << ran.code << ", not " << code << "\n" << ran.err << ran.out;
}

AssertionResult refused(const Ran& ran, int code, const std::string& message) {
  if (ran.code != code) return exited(ran, code);
  return ran.out.empty() ? contains(ran.err, message) : AssertionFailure() << "it printed a result:\n" << ran.out;
}

std::size_t occurrences(const std::string& text, const std::string& part) {
  std::size_t found = 0;
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + part.size())) ++found;
  return found;
}

bool eventually(const std::function<bool()>& condition) { return within(std::chrono::seconds(60), condition); }

bool no_process_is_left() {
  const auto all_ended = [] {
    pid_t reaped = 0;
    while ((reaped = waitpid(-1, nullptr, WNOHANG)) > 0) continue;
    return reaped < 0;
  };
  if (within(std::chrono::seconds(20), all_ended)) return true;
  kill_children();
  return false;
}

std::string project_file(const std::string& path) { return PROJECT_FOLDER "/" + path; }

void skip(const std::string& reason) {
  [&] { GTEST_SKIP() << "Skipped because " << reason; }();
  // GoogleTest takes this exception for a result that was reported already.
  throw ::testing::AssertionException({::testing::TestPartResult::kSkip, __FILE__, __LINE__, reason.c_str()});
}

std::string python_with(const std::string& modules) {
  // The system's comes first: it is the one that the distribution's packages extend.
  for (const auto& folder : split("/usr/bin:" + environment("PATH").value_or(""), ':')) {
    std::string python = folder + "/python3";
    if (is_file(python) &&
        Child({python, "-c", "import " + modules}, {"/", neutral_environment()}).finish().code == 0) {
      return python;
    }
  }
  skip("no python3 can import " + modules);
}

Child::Child(const Words& command, const Surroundings& surroundings) {
  Words variables;
  for (const auto& [name, value] : surroundings.environment) variables.emplace_back(name).append("=").append(value);
  const auto arguments = pointers_to(command);
  const auto environment = pointers_to(variables);
  auto out = open_stream(false);
  auto err = open_stream(surroundings.terminal);
  id_ = fork();
  if (id_ < 0) throw std::runtime_error("cannot fork: " + system_message());
  if (id_ == 0) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    dup2(out.first.get(), STDOUT_FILENO);
    dup2(err.first.get(), STDERR_FILENO);
    if (chdir(surroundings.folder.c_str()) != 0) _exit(126);
    if (surroundings.unprivileged && geteuid() == 0) {
      const int program = open(arguments[0], O_RDONLY);  // While its folder can still be entered.
      if (setgroups(0, nullptr) != 0 || setgid(nobody) != 0 || setuid(nobody) != 0) _exit(126);
      fexecve(program, arguments.data(), environment.data());
    } else {
      execve(arguments[0], arguments.data(), environment.data());
    }
    _exit(127);
  }
  setpgid(id_, id_);
  out_ = std::move(out.second);
  err_ = std::move(err.second);
}

Child::~Child() {
  if (id_ < 0) return;
  signal(SIGKILL);
  waitpid(id_, nullptr, 0);
}

const std::string& Child::err() {
  drain(err_, ran_.err);
  return ran_.err;
}

void Child::signal(int number) const {
  if (id_ > 0) kill(-id_, number);
}

Ran Child::finish() {
  int status = 0;
  const bool ended = within(longest_command, [&] {
    err();
    return waitpid(id_, &status, WNOHANG) == id_;
  });
  if (!ended) throw std::runtime_error("the program does not end:\n" + err());
  id_ = -1;
  err();
  drain(out_, ran_.out);
  ran_.code = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
  return ran_;
}

void Sandbox::SetUp() {
  ASSERT_TRUE(is_file(pocl_registration)) << "these tests need PoCL, which scripts/test installs";
  prctl(PR_SET_CHILD_SUBREAPER, 1);  // Orphans become our children, where no_process_is_left sees them.
  fs::copy(project_file("tests/system/cases"), folder_.path());
  write("vendors/pocl.icd", read(pocl_registration));
  surroundings_ = {folder_.path(), neutral_environment()};
  auto& variables = surroundings_.environment;
  variables["OCL_ICD_VENDORS"] = path("vendors");
  variables["CLTUNE_DB"] = path("results.db");
  variables["CLTUNE_CACHE_DIR"] = path("binaries");
  variables["CLTUNE_LOCK_DIR"] = folder_.path();  // So that tests do not wait for each other.
  variables["CLTUNE_OCLGRIND"] = "off";           // It would add half a second to each run.
  variables["CLTUNE_SANITIZER"] = "off";
  variables["CLTUNE_CEILINGS"] = "off";
  variables["CUDA_VISIBLE_DEVICES"] = "";  // Only a test that asks for a card sees this machine's.
  variables["POCL_CACHE_DIR"] = POCL_CACHE_FOLDER;
  variables["POCL_WORK_GROUP_SPECIALIZATION"] = "0";  // One compilation serves every local size.
  variables["TERM"] = "xterm";
}

void Sandbox::TearDown() {
  if (outside_) exchange_environment(*outside_);
  EXPECT_TRUE(no_process_is_left());
}

void Sandbox::enter() { outside_ = exchange_environment(surroundings_.environment); }

std::string Sandbox::path(const std::string& name) const { return path_from(folder_.path(), name); }

std::string Sandbox::read(const std::string& name) const { return std::string(MappedFile(path(name)).bytes()); }

void Sandbox::write(const std::string& name, const std::string& text) const {
  fs::create_directories(folder_of(path(name)));
  write_file(path(name), target_ == Target::pocl ? text : in_cuda(name, text));
}

void Sandbox::edit(const std::string& name, const std::string& from, const std::string& to) const {
  std::string text = read(name);
  write(name, text.replace(text.find(from), from.size(), to));
}

void Sandbox::change(const std::string& changes, const std::string& space) const {
  auto members = std::get<Json::Object>(Json::parse(read(space), space).data());
  const Json parsed = Json::parse(changes, changes);
  for (const auto& member : std::get<Json::Object>(parsed.data())) {
    std::erase_if(members, [&](const auto& old) { return old.first == member.first; });
    if (member.second.get_if<std::nullptr_t>() == nullptr) members.push_back(member);
  }
  write(space, Json(members).dump(2));
}

void Sandbox::use_variants(const Words& kernels) const {
  change(R"({"parameters": {"id": [0], "variant": )" + Json(kernels).dump() + "}}");
}

void Sandbox::use_target(Target target) {
  target_ = target;
  if (target == Target::pocl) return;
  auto& variables = surroundings_.environment;
  variables["CUDA_VISIBLE_DEVICES"] = environment("CUDA_VISIBLE_DEVICES").value_or("0");
  if (is_file(TEST_NVRTC)) variables["CLTUNE_NVRTC"] = TEST_NVRTC;
  variables["LD_LIBRARY_PATH"] = environment("LD_LIBRARY_PATH").value_or("");  // A card has its real NVML.
  if (target == Target::stand_in) {
    variables["LD_LIBRARY_PATH"] = folder_of(CUDA_STAND_IN);
    if (!is_file(TEST_NVRTC)) skip("NVRTC is not installed");
  }
  for (const auto& entry : fs::directory_iterator(folder_.path())) {
    const std::string name = entry.path().filename();
    if (entry.is_regular_file()) write(name, read(name));
  }
}

void Sandbox::add_oclgrind() const {
  if (!is_file(oclgrind_driver)) skip("Oclgrind is not installed");
  write("vendors/oclgrind.icd", std::string(oclgrind_driver) + "\n");
}

void Sandbox::use_stub(const std::string& fault) {
  // LD_PRELOAD cannot name a path with a space in it, which the build folder's may have.
  fs::copy(DRIVER_STUB, path("stub.so"), fs::copy_options::skip_existing);
  write("driver-calls", "");
  if (target_ == Target::pocl)
    surroundings_.environment["LD_LIBRARY_PATH"] = folder_of(DRIVER_STUB);  // For the stub of NVML.
  surroundings_.environment["LD_PRELOAD"] = "./stub.so";
  surroundings_.environment["STUB_FAULT"] = fault;
  surroundings_.environment["STUB_LOG"] = path("driver-calls");
}

std::string Sandbox::driver_calls() const { return read("driver-calls"); }

Child Sandbox::start(const Words& arguments) const { return {joined({CLTUNE_PROGRAM}, arguments), surroundings_}; }

Ran Sandbox::cltune(const Words& arguments) const { return start(arguments).finish(); }

Ran Sandbox::execute(const Words& command) const { return Child(command, surroundings_).finish(); }

Ran Sandbox::tune(const std::string& space, const Words& flags) const {
  return cltune(joined({"run", space, "--cache", "warm", "--json"}, flags));
}

Ran Sandbox::trial(const std::string& space, const Words& words) const {
  return cltune(joined({"try", space, "--cache", "warm", "--json"}, words));
}

std::map<std::string, Printed> Sandbox::results_by(const std::string& parameter, const std::string& name) const {
  std::map<std::string, Printed> rows;
  for (const auto& row : cltune({"results", name, "--json"}).json().items()) {
    rows.emplace(row["parameters"][parameter].text(), row);
  }
  return rows;
}

std::int64_t Sandbox::count(const std::string& sql) const {
  return db::Connection(path("results.db"), db::Connection::Mode::read).run(sql).value();
}

}  // namespace cltune::harness
