#pragma once
// A warp's matrix instructions and asynchronous copies as inline PTX, for sm_80 and later.
#include "prelude.cuh"

// Loads four 8x8 matrices of 16-bit elements. Lanes 8i to 8i+7 give the shared addresses of matrix i's rows.
template <bool Transposed = false>
KF_DEVICE void load_matrices(u32 (&m)[4], u32 row) {
#define KF_LDMATRIX(modifier)                                                                 \
  asm volatile("ldmatrix.sync.aligned.m8n8.x4" modifier ".shared.b16 {%0, %1, %2, %3}, [%4];" \
               : "=r"(m[0]), "=r"(m[1]), "=r"(m[2]), "=r"(m[3])                               \
               : "r"(row)                                                                     \
               : "memory")
  if constexpr (Transposed) {
    KF_LDMATRIX(".trans");
  } else {
    KF_LDMATRIX("");
  }
}

// d[0..3] (16 x 8) += a[0..3] (16 x 16) * b (16 x 8), for T = f16 or bf16. T = f32 is read as tf32, 8 deep.
template <typename T>
KF_DEVICE void warp_mma(float* d, const u32* a, u32 b0, u32 b1) {
#define KF_MMA(depth, type)                                                  \
  asm("mma.sync.aligned.m16n8" depth ".row.col.f32." type "." type           \
      ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])                       \
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1))
  if constexpr (is_same<T, f16>) {
    KF_MMA("k16", "f16");
  } else if constexpr (is_same<T, bf16>) {
    KF_MMA("k16", "bf16");
  } else {
    KF_MMA("k8", "tf32");
  }
}

// Starts a copy of 16 bytes to a shared address. Unless `valid`, it reads nothing and writes zeros.
KF_DEVICE void copy_async(u32 to, const void* from, bool valid) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from), "r"(valid ? 16 : 0)
               : "memory");
}
KF_DEVICE void copy_async_commit() {
  asm volatile("cp.async.commit_group;" ::: "memory");
}
// Waits until all but the last `Pending` groups of this thread's copies have arrived.
template <int Pending>
KF_DEVICE void copy_async_wait() {
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
}
