// The OpenCL built-ins that Ingot's kernels call, declared as in Clang's opencl-c.h. PoCL spends
// most of a small kernel's build on reading that header, so most suites give it this one instead.
// A kernel that calls any other built-in fails to build until it is added here.

#define PURE __attribute__((overloadable, const))
#define EFFECT __attribute__((overloadable))

#define FOR_REAL(T)     \
  T PURE fma(T, T, T);  \
  T PURE sqrt(T);       \
  T PURE floor(T);      \
  T PURE ceil(T);       \
  T PURE trunc(T);      \
  T PURE rint(T);

#define FOR_INTEGER(T)  \
  T PURE min(T, T);     \
  T PURE max(T, T);     \
  T PURE mul_hi(T, T);  \
  T PURE clz(T);        \
  T PURE popcount(T);

#define FOR_ATOMIC(T, space)                        \
  T EFFECT atomic_add(volatile space T*, T);        \
  T EFFECT atomic_max(volatile space T*, T);        \
  T EFFECT atomic_cmpxchg(volatile space T*, T, T);

FOR_REAL(float)
FOR_REAL(double)
FOR_INTEGER(int)
FOR_INTEGER(uint)
FOR_INTEGER(long)
FOR_INTEGER(ulong)
FOR_ATOMIC(uint, __global)
FOR_ATOMIC(uint, __local)

size_t PURE get_group_id(uint);
size_t PURE get_local_id(uint);
void EFFECT __attribute__((convergent)) barrier(cl_mem_fence_flags);
