// Stands in for the header of NVTX, whose calls do nothing unless a profiler is attached.
#pragma once

// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's.
inline constexpr int NVTX_VERSION = 3;
inline constexpr int NVTX_EVENT_ATTRIB_STRUCT_SIZE = 48;
inline constexpr int NVTX_MESSAGE_TYPE_ASCII = 1;

using nvtxDomainHandle_t = struct nvtxDomainRegistration_st*;

struct nvtxEventAttributes_t {
  int version;
  int size;
  int messageType;
  struct {
    const char* ascii;
  } message;
};
// NOLINTEND(readability-identifier-naming)

inline nvtxDomainHandle_t nvtxDomainCreateA(const char* /*name*/) { return nullptr; }
inline void nvtxDomainRangePushEx(nvtxDomainHandle_t /*domain*/,
                                  const nvtxEventAttributes_t* /*range*/) {}
inline void nvtxDomainRangePop(nvtxDomainHandle_t /*domain*/) {}
