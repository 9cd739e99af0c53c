/** The Zstandard library. `loadZstd` loads this file only once there is something to compress or to read. */
export { compress, decompress, isLoaded } from '@foxglove/wasm-zstd'
