/** The Zstandard library. `loadZstd` loads this file only once there is something to compress or to read. */
import 'asset:@bokuweb/zstd-wasm/dist/common/zstd.wasm'

export { compress, decompress, init } from '@bokuweb/zstd-wasm'
