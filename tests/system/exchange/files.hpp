#pragma once

#include <string>

#include "tests/system/support.hpp"

/// Small files with the quirks of real ones.
namespace cltune::harness {

/// A row of a Kernel Tuner cache with the parameters `block` and `mode`. `rest` is its other members.
inline std::string cache_row(int block, const std::string& rest) {
  const std::string value = std::to_string(block);
  return "\n\"" + value + R"(,a": {"block": )" + value + R"(, "mode": "a", )" + rest + "},";
}

/// A cache as Kernel Tuner leaves it when it is interrupted.
inline std::string open_cache(const std::string& rows, const std::string& device = "NVIDIA Alpha",
                              const std::string& size = "1000") {
  return R"({"device_name": ")" + device + R"(", "kernel_name": "scale", "problem_size": )" + size +
         R"(, "tune_params_keys": ["block", "mode"], "tune_params": {"block": [1, 2, 4], "mode": ["a"]}, "cache": {)" +
         rows;
}

inline std::string closed(std::string cache) { return cache.replace(cache.size() - 1, 1, "}\n}"); }

/// Three results, of which block=`fastest` takes 1 ms and the others 2.
inline std::string rows_won_by(int fastest) {
  std::string rows;
  for (const int block : {1, 2, 4}) rows += cache_row(block, block == fastest ? R"("time": 1.0)" : R"("time": 2.0)");
  return rows;
}

class Exchange : public Sandbox {
 protected:
  /// Writes the file and imports it, which must work. Returns what --json says of it.
  Printed import(const std::string& text, Words flags = {}, const std::string& name = "file.json") const {
    write(name, text);
    flags.insert(flags.begin(), {"import", name, "--json"});
    const Ran ran = cltune(flags);
    EXPECT_TRUE(exited(ran, 0));
    return ran.json()["files"][0];
  }

  Printed best(const std::string& space, const std::string& device, Words flags = {}) const {
    flags.insert(flags.begin(), {"best", space, "--device", device, "--json"});
    return cltune(flags).json();
  }
};

}  // namespace cltune::harness
