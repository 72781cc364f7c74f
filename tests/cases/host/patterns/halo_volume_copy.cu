// A checkpoint copies a volume with its halo; the size is cast after the product.
#include <algorithm>
#include <climits>
#include <cstdint>
#include <cstdlib>

#include <array>
struct Domain { std::array<int, 3> n; int halo; const float* u; };
static bool ok(const Domain& d) {
  return d.halo >= 0 && d.halo <= 8 && std::all_of(d.n.begin(), d.n.end(), [](int e) { return e > 0 && e <= 8192; });
}

// host: launch_faulty expect: launch-overflow
cudaError_t launch_faulty(const Domain& d, float* host) {
  if (!ok(d)) return cudaErrorInvalidValue;
  auto side = [&](int axis) { return d.n[axis] + 2 * d.halo; };
  const size_t cells = static_cast<size_t>(side(0) * side(1) * side(2)); // here
  return cudaMemcpy(host, d.u, cells * sizeof(float), cudaMemcpyDeviceToHost); // here
}

// host: launch_repaired expect: clean
cudaError_t launch_repaired(const Domain& d, float* host) {
  if (!ok(d)) return cudaErrorInvalidValue;
  auto side = [&](int axis) { return d.n[axis] + 2 * d.halo; };
  const size_t cells = static_cast<size_t>(side(0) * side(1)) * side(2);
  return cudaMemcpy(host, d.u, cells * sizeof(float), cudaMemcpyDeviceToHost);
}
