// Stands in for NVML, with one card. The card is hot for its first $STUB_HOT_READINGS readings.
#include <cstdlib>
#include <string_view>

namespace {

int readings = 0;

bool is_hot() { return readings <= std::atoi(std::getenv("STUB_HOT_READINGS")); }

}  // namespace

extern "C" {

int nvmlInit_v2() { return 0; }

int nvmlDeviceGetHandleByUUID(const char* uuid, void** card) {
  *card = &readings;
  return std::string_view(uuid) == "GPU-30313233-3435-3637-3839-616263646566" ? 0 : 6;
}

int nvmlDeviceGetClockInfo(void* /*card*/, int /*clock*/, unsigned* mhz) {
  ++readings;
  *mhz = is_hot() ? 900 : 1800;
  return 0;
}

int nvmlDeviceGetCurrentClocksThrottleReasons(void* /*card*/, unsigned long long* bits) {
  *bits = is_hot() ? 0x20 : 0x01;
  return 0;
}
}
