// Stands in for the header of NVIDIA's driver.
#pragma once

// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's.
enum CUresult { CUDA_SUCCESS, CUDA_ERROR_INVALID_CONTEXT };

/// A test makes one to stand for a context that a program created itself.
struct CUctx_st {
  int device = 0;
};
using CUcontext = CUctx_st*;
// NOLINTEND(readability-identifier-naming)

CUresult cuCtxGetCurrent(CUcontext* context);
CUresult cuCtxSetCurrent(CUcontext context);
CUresult cuCtxGetId(CUcontext context, unsigned long long* id);
