#pragma once
// An operand whose rows run along M or N is staged in whole panels.
//kf let STAGE_BYTES = 128 * DEPTH * ((TILE_M if A_ALONG_K else cdiv(TILE_M, 64) * 64) + (TILE_N if B_ALONG_K else cdiv(TILE_N, 64) * 64))
