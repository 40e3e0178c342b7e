// Passes small values between the blocks of a cluster, in up to two rounds. A transaction barrier counts the
// bytes as they land, which spares the memory fence that a cluster-wide barrier would need.
#pragma once

#if CLUSTER_BLOCKS > 1

KF_DEVICE u32 arrivals_of(int round) {
  __shared__ u64 barriers[2];
  return __cvta_generic_to_shared(&barriers[round]);
}

// A block may write to another only once that one is ready: each reports at its start, and waits when it
// must.
KF_DEVICE void report_to_cluster() {
  if (threadIdx.x == 0) {
    unrolled<2>([](int round) {
      asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(arrivals_of(round)) : "memory");
    });
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
  }
  asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
}

KF_DEVICE void wait_for_cluster() {
  asm volatile("barrier.cluster.wait;" ::: "memory");
}

// Writes to the peer's copy of `slot`.
template <typename S>
KF_DEVICE void send_to_peer(int round, int peer, S* slot, S value) {
  const auto in_peer = [&](u32 address) {
    asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(peer));
    return address;
  };
  u32 words[sizeof(S) / 4];
  memcpy(words, &value, sizeof(S));
  const u32 target = in_peer(__cvta_generic_to_shared(slot));
  unrolled<sizeof(S) / 4>([&](int w) {
    asm volatile(
        "st.async.shared::cluster.mbarrier::complete_tx::bytes.u32 [%0], %1, [%2];" ::"r"(target + w * 4),
        "r"(words[w]), "r"(in_peer(arrivals_of(round)))
        : "memory");
  });
}

KF_DEVICE void receive_from_peers(int round, u32 bytes) {
  const u32 barrier = arrivals_of(round);
  if (threadIdx.x == 0) {
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes) : "memory");
  }
  for (u32 done = 0; done == 0;) {
    asm volatile("{.reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0; selp.u32 %0, 1, 0, p;}"
                 : "=r"(done)
                 : "r"(barrier)
                 : "memory");
  }
}

#else

KF_DEVICE void report_to_cluster() {}
KF_DEVICE void wait_for_cluster() {}
template <typename S>
KF_DEVICE void send_to_peer(int, int, S*, S) {}
KF_DEVICE void receive_from_peers(int, u32) {}

#endif
