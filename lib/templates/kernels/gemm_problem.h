#pragma once
// c = activation(a * b + bias). An operand is K-major if the terms of one sum lie side by side in memory.
//kf let ELEMENT_BYTES = $element_bytes
//kf let MATRICES = $matrices
//kf let HAS_BIAS = $has_bias
//kf let A_K_MAJOR = $a_k_major
//kf let B_K_MAJOR = $b_k_major
// How many elements one access may cover, given the length of the rows.
//kf let CHUNK = 16 // ELEMENT_BYTES
//kf let A_ALIGNED = (K if A_K_MAJOR else M) % CHUNK == 0
//kf let B_ALIGNED = (K if B_K_MAJOR else N) % CHUNK == 0
//kf let C_VECTOR = CHUNK if N % CHUNK == 0 else 2 - N % 2
// Coordinates have 32 bits, with room for padding; offsets have 64.
//kf require max(M, N, K) <= 2 ** 30
