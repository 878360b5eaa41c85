/* Multiplies and adds in registers alone, as fast as one core can. */

#if defined(__AVX512F__)
enum { lanes = 16, chains = 16 };
#elif defined(__AVX__)
enum { lanes = 8, chains = 12 };
#elif defined(__aarch64__)
enum { lanes = 4, chains = 24 };
#else
enum { lanes = 4, chains = 12 };
#endif

typedef float Vector __attribute__((ext_vector_type(lanes)));

/* Returns the number of operations. The results go to `sink`, so that the
 * compiler keeps them. */
long multiply_and_add(long trips, float factor, float *sink) {
  Vector sums[chains];
  for (int chain = 0; chain < chains; ++chain)
    __builtin_memcpy(&sums[chain], sink + chain * lanes, sizeof(Vector));
  for (long trip = 0; trip < trips; ++trip)
#pragma unroll
    for (int chain = 0; chain < chains; ++chain)
      sums[chain] = sums[chain] * factor + factor;
  for (int chain = 0; chain < chains; ++chain)
    __builtin_memcpy(sink + chain * lanes, &sums[chain], sizeof(Vector));
  return trips * chains * lanes * 2;
}
