// An int offset advances by one gather for each seismic shot.
#include <algorithm>
#include <climits>
#include <cstdint>
#include <cstdlib>

static __global__ void gain(float* gather, int samples) {
  float* trace = gather + (size_t)blockIdx.x * samples;
  for (int t = threadIdx.x; t < samples; t += blockDim.x) trace[t] *= t;
}
struct Survey { int shots, traces, samples; };
static bool ok(const Survey& s) { return s.traces > 0 && s.traces <= 32768 && s.samples > 0 && s.samples <= 16384; }

// host: launch_faulty expect: launch-overflow
void launch_faulty(float* data, const Survey& s) {
  if (!ok(s)) return;
  int offset = 0;
  for (int shot = 0; shot < s.shots; ++shot) {
    gain<<<s.traces, 256>>>(data + offset, s.samples); // here
    offset += s.traces * s.samples; // here
  }
}

// host: launch_repaired expect: clean
void launch_repaired(float* data, const Survey& s) {
  if (!ok(s)) return;
  size_t offset = 0;
  for (int shot = 0; shot < s.shots; ++shot) {
    gain<<<s.traces, 256>>>(data + offset, s.samples);
    offset += s.traces * s.samples;
  }
}
