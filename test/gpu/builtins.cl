// The OpenCL built-ins that kernels call, as the instructions of NVIDIA's and AMD's GPUs. It stands
// in for the vendors' libraries. A kernel that calls any other fails to build until it is added.

#define BUILTIN static inline __attribute__((overloadable, always_inline))

#ifdef __NVPTX__
#define ALONG(axis, name) (axis == 0 ? name##x() : axis == 1 ? name##y() : name##z())
BUILTIN size_t get_local_id(uint axis) { return (uint)ALONG(axis, __nvvm_read_ptx_sreg_tid_); }
BUILTIN size_t get_group_id(uint axis) { return (uint)ALONG(axis, __nvvm_read_ptx_sreg_ctaid_); }
BUILTIN void barrier(cl_mem_fence_flags flags) { __syncthreads(); }
BUILTIN float sqrt(float x) { return __nvvm_sqrt_rn_f(x); }
#else
#define ALONG(axis, name) (axis == 0 ? name##x() : axis == 1 ? name##y() : name##z())
BUILTIN size_t get_local_id(uint axis) { return ALONG(axis, __builtin_amdgcn_workitem_id_); }
BUILTIN size_t get_group_id(uint axis) { return ALONG(axis, __builtin_amdgcn_workgroup_id_); }
BUILTIN void barrier(cl_mem_fence_flags flags) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
BUILTIN float sqrt(float x) { return __builtin_sqrtf(x); }
#endif
BUILTIN uint mul_hi(uint a, uint b) { return (ulong)a * b >> 32; }
BUILTIN ulong mul_hi(ulong a, ulong b) { return (unsigned __int128)a * b >> 64; }
BUILTIN double sqrt(double x) { return __builtin_sqrt(x); }

#define FOR_REAL(T)                                                           \
  BUILTIN T fma(T a, T b, T c) { return __builtin_elementwise_fma(a, b, c); } \
  BUILTIN T fabs(T x) { return __builtin_elementwise_abs(x); }                \
  BUILTIN T floor(T x) { return __builtin_elementwise_floor(x); }             \
  BUILTIN T ceil(T x) { return __builtin_elementwise_ceil(x); }               \
  BUILTIN T trunc(T x) { return __builtin_elementwise_trunc(x); }             \
  BUILTIN T rint(T x) { return __builtin_elementwise_roundeven(x); }

#define FOR_INTEGER(T, Unsigned)                                                \
  BUILTIN T min(T a, T b) { return a < b ? a : b; }                             \
  BUILTIN T max(T a, T b) { return a > b ? a : b; }                             \
  BUILTIN T clz(T x) { return __builtin_clzg((Unsigned)x, 8 * (int)sizeof x); } \
  BUILTIN T popcount(T x) { return __builtin_popcountg((Unsigned)x); }

#define ATOMIC(name, space)                                      \
  BUILTIN uint atomic_##name(volatile space uint* p, uint x) {   \
    return __atomic_fetch_##name(p, x, __ATOMIC_RELAXED);        \
  }
#define FOR_ATOMIC(space)                                                                \
  ATOMIC(add, space)                                                                     \
  ATOMIC(or, space)                                                                      \
  ATOMIC(min, space)                                                                     \
  ATOMIC(max, space)                                                                     \
  BUILTIN uint atomic_cmpxchg(volatile space uint* p, uint old, uint x) {                \
    __atomic_compare_exchange_n(p, &old, x, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);  \
    return old;                                                                          \
  }

FOR_REAL(float)
FOR_REAL(double)
FOR_INTEGER(int, uint)
FOR_INTEGER(uint, uint)
FOR_INTEGER(long, ulong)
FOR_INTEGER(ulong, ulong)
FOR_ATOMIC(__global)
FOR_ATOMIC(__local)
