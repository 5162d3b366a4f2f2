#pragma once

/// Compiles a function for AVX2 too, and lets the loader choose. AVX2 alone has no fused
/// multiply-add, so both give the same bytes. Clang 19 fails to link the templates that clones use.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define ADVGPU_VECTOR_CLONES __attribute__((target_clones("avx2", "default")))
#else
#define ADVGPU_VECTOR_CLONES
#endif
