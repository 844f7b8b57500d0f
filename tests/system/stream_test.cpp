#include <algorithm>
#include <set>

#include "support.hpp"

namespace cltune::harness {
namespace {

// Seven batches of 100 go through y = x + bias + (the position in the whole buffer) and z += x.
class Stream : public Sandbox {
 protected:
  void SetUp() override {
    Sandbox::SetUp();
    write("stream.cl", R"(
      kernel void step_on(global int* x, global int* y, global int* z, global const int* bias, int first, int count,
                          int fault, int victim) {
        const int k = get_global_id(0), hit = first + k == victim;
        if (k >= count || (hit && fault == 1)) return;
        y[k] = x[k] + bias[k % 100] + first + k;
        z[k] += x[k];
        if (hit && fault == 2) y[count] = 0;
        if (hit && fault == 3) x[k] = -1;
      })");
    write("stream.json", R"-({
      "source": "stream.cl",
      "problem": {"batches": 7},
      "parameters": {"queues": [1, 2, 3, 5], "host": ["pinned", "pageable"], "chunk": [1, 2, 9], "bad": [0], "at": [0]},
      "default": {"queues": 3, "host": "pinned", "chunk": 2, "bad": 0, "at": 0},
      "buffers": {"x": {"type": "int", "size": "100 * batches", "access": "in", "fill": "randint(0, 1000)"},
                  "y": {"type": "int", "size": "100 * batches", "access": "out"},
                  "z": {"type": "int", "size": "100 * batches", "access": "inout", "fill": "randint(0, 1000)"},
                  "bias": {"type": "int", "size": 100, "access": "in", "fill": "randint(0, 1000)"}},
      "stream": {"buffers": ["x", "y", "z"], "items": "batches", "chunk": "chunk", "queues": "queues", "host": "{host}"},
      "launch": {"kernel": "step_on", "global": ["100 * stream.count"], "local": [64],
                 "args": ["x", "y", "z", "bias", {"int": "100 * stream.first"}, {"int": "100 * stream.count"},
                          {"int": "bad"}, {"int": "at"}]},
      "check": [{"buffer": "y", "expected": "x[i] + bias[i % 100] + i"}, {"buffer": "z", "expected": "z[i] + x[i]"}],
      "check_at": [{"batches": 1}, {"batches": 20}]})-");
  }
};

TEST_IN_EACH_LANGUAGE(Stream, IsRightWithAnyQueuesChunkAndHostMemory) {
  const Ran ran = tune("stream.json");
  EXPECT_EQ(ran.json()["counts"].text(), R"({"ok":24})") << ran.out;
}

TEST_F(Stream, OnlyPinnedMemoryComesFromTheDriver) {
  use_stub();
  EXPECT_TRUE(exited(trial("stream.json", {"host=pageable"}), 0));
  EXPECT_TRUE(lacks(driver_calls(), "allocate on the host"));
  EXPECT_TRUE(exited(trial("stream.json", {"host=pinned"}), 0));
  EXPECT_TRUE(contains(driver_calls(), "allocate on the host"));
}

TEST_F(Stream, EachChunkIsCopiedInRunAndCopiedOutInThatOrder) {
  const Words commands{"write x", "write z", "step_on", "read y", "read z"};
  for (const std::size_t queues : {1, 2, 3, 5}) {
    const Printed tried = trial("stream.json", {"queues=" + std::to_string(queues)}).json();
    const auto events = tried["timeline"].items();
    ASSERT_EQ(events.size(), 4 * commands.size());
    std::set<std::string> used;
    double last_end = 0;
    for (std::size_t k = 0; k < events.size(); ++k) {
      EXPECT_EQ(events[k]["name"].text(), commands[k % commands.size()]);
      EXPECT_EQ(events[k]["chunk"].text(), std::to_string(k / commands.size()));
      if (k % commands.size() > 0) {
        EXPECT_GE(events[k]["start_ms"].number(), events[k - 1]["end_ms"].number()) << tried["timeline"].text();
      }
      used.insert(events[k]["queue"].text());
      last_end = std::max(last_end, events[k]["end_ms"].number());
    }
    EXPECT_EQ(used.size(), queues);
    EXPECT_EQ(tried["samples_ms"].items().back().number(), last_end);
  }
}

TEST_IN_EACH_LANGUAGE(Stream, TheChunksScheduleKeepsEachChunkOnOneQueue) {
  edit("stream.json", R"("queues": "queues")", R"("queues": "queues", "schedule": "chunks")");
  EXPECT_EQ(tune("stream.json").json()["counts"].text(), R"({"ok":24})");
  const auto events = trial("stream.json", {"queues=3"}).json()["timeline"].items();
  ASSERT_EQ(events.size(), 20U);
  for (const auto& event : events) EXPECT_EQ(event["queue"].number(), static_cast<int>(event["chunk"].number()) % 3);
}

TEST_F(Stream, TheTimelineIsDrawn) {
  const Ran ran = cltune({"try", "stream.json", "--cache", "warm"});
  EXPECT_TRUE(contains(ran.out, "queue  chunk  command"));
  EXPECT_EQ(occurrences(ran.out, "read y"), 4U);
}

TEST_IN_EACH_LANGUAGE(Stream, AFaultInsideAnyChunkIsCaught) {
  change(R"({"parameters": {"queues": [1, 3], "host": ["pinned"], "chunk": [1, 2], "bad": [1, 2, 3], "at": [5, 699]},
             "constraints": ["chunk == 2 if queues == 1 else chunk == 1"], "default": null, "check_at": null})",
         "stream.json");
  EXPECT_TRUE(exited(tune("stream.json"), 1));
  const auto rows = cltune({"results", "stream", "--json"}).json().items();
  ASSERT_EQ(rows.size(), 12U);
  for (const auto& row : rows) {
    const std::string element = "[" + row["parameters"]["at"].text() + "]";
    const Words details{"y" + element + " ", "past the end of 'y'", "the input 'x': x" + element};
    const auto fault = static_cast<std::size_t>(row["parameters"]["bad"].number());
    EXPECT_TRUE(contains(row["detail"].text(), details.at(fault - 1))) << row["parameters"].text();
  }
}

TEST_F(Stream, OnAGpuAChangedInputIsNotHeldAgainstTheNextConfiguration) {
  change(
      R"({"parameters": {"queues": [3], "host": ["pinned"], "chunk": [1], "bad": [3, 0], "at": [5]}, "default": null})",
      "stream.json");
  use_stub("gpu");  // A CPU's worker would be replaced, and its buffers with it.
  EXPECT_EQ(tune("stream.json").json()["counts"].text(), R"({"ok":1,"input_modified":1})");
}

TEST_IN_EACH_LANGUAGE(Stream, AResidentOutputGathersFromEveryChunk) {
  write("stream.cl",
        "kernel void total(global const int* x, global int* sum) { atomic_add(sum, x[get_global_id(0)]); }");
  change(R"-({"parameters": {"queues": [1, 2, 5]}, "default": null,
      "buffers": {"x": {"type": "int", "size": "100 * batches", "access": "in", "fill": "randint(0, 1000)"},
                  "total": {"type": "int", "size": 1, "access": "inout", "fill": 0}},
      "stream": {"buffers": ["x"], "items": "batches", "chunk": 2, "queues": "queues"},
      "launch": {"kernel": "total", "global": ["100 * stream.count"], "args": ["x", "total"]},
      "check": [{"buffer": "total", "expected": "sum(x)"}]})-",
         "stream.json");
  EXPECT_EQ(tune("stream.json").json()["counts"].text(), R"({"ok":3})");
}

TEST_IN_EACH_LANGUAGE(Stream, AReferenceKernelSeesAllItemsAtOnce) {
  change(R"({"parameters": {"queues": [3], "host": ["pinned"], "chunk": [2], "bad": [0], "at": [0]},
             "check": [{"buffer": "y", "kernel": "step_on"}, {"buffer": "z", "kernel": "step_on"}],
             "check_at": [{"batches": 2}, {"batches": 1}]})",
         "stream.json");
  EXPECT_EQ(tune("stream.json").json()["counts"].text(), R"({"ok":1})");
}

}  // namespace
}  // namespace cltune::harness
