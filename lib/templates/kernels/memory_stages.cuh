// Runs the generated stages on N neighbouring places: Before<N> leads into a kernel and After<N> out of it.
#pragma once

template <int N>
KF_DEVICE void compute_before(const Tensors& t, const Before<N>& loaded, float (&values)[N]) {
#pragma unroll
  for (int e = 0; e < N; ++e) values[e] = loaded.value(t, e);
}

template <int N, typename V>
KF_DEVICE void write_after(const Tensors& t, Place at, V (&values)[N]) {
  if constexpr (is_same<V, float>) {
    After<N> loaded;
    loaded.load(t, at);
#pragma unroll
    for (int e = 0; e < N; ++e) values[e] = loaded.value(t, e, values[e]);
  }
  Vector<Out, N> packed;
  packed.pack(values);
  packed.store(t.out + out_offset(t, at));
}
