/** Checks and scales an image, and stores it. */
import { once } from 'node:events'
import { Worker } from 'node:worker_threads'
// The decoder reads this file from beside its own code.
import 'asset:@silvia-odwyer/photon-node/photon_rs_bg.wasm'
import { imageSize } from 'image-size'
import fitWorker from 'worker:./fit-worker.ts'
import { ToolError } from '../../agent/tools/service.ts'
import { defined } from '../../base/json.ts'
import type { ImageAttachment } from '../../session/messages.ts'
import type { Blobs } from '../../storage/blobs/service.ts'
import type { FitJob, Fitted } from './fit-worker.ts'
import { MAX_IMAGE_INPUT_BYTES } from './service.ts'

const TYPES: Record<string, string | undefined> = { png: 'png', jpg: 'jpeg', webp: 'webp', gif: 'gif' }
const MAX_INPUT_PIXELS = 8192
// Within every provider's limits, also for a request with many images and after base64.
const LIMITS = { maxPixels: 2000, maxBytes: 3_750_000 }

export async function saveImage(
  images: Pick<Blobs, 'put'>,
  bytes: Uint8Array,
  name?: string,
): Promise<ImageAttachment> {
  const refuse = (why: string): never => {
    throw new ToolError('IMAGE_REFUSED', `${name ?? 'The image'} ${why}.`)
  }
  if (bytes.length > MAX_IMAGE_INPUT_BYTES) refuse('is larger than 20 MiB')
  const found = describe(bytes)
  const type = TYPES[found?.type ?? '']
  if (!found || !type) return refuse('is not a PNG, JPEG, WebP or GIF image')
  if (Math.max(found.width, found.height) > MAX_INPUT_PIXELS)
    refuse(`is ${found.width} × ${found.height}, and the limit is ${MAX_INPUT_PIXELS} pixels a side`)

  // Always decoded: a provider would refuse a damaged image in every later request.
  const workerData: FitJob = { bytes, type, orientation: found.orientation ?? 1, ...LIMITS }
  const worker = new Worker(fitWorker, { workerData, stderr: true })
  const [fitted] = (await once(worker, 'message')
    .catch(() => refuse('is damaged, and cannot be decoded'))
    .finally(() => void worker.terminate())) as [Fitted]

  const attachmentId = await images.put(fitted.bytes)
  const { width, height } = fitted
  const originalDimensions =
    width * height === found.width * found.height ? undefined : { width: found.width, height: found.height }
  return defined({
    attachmentId,
    mediaType: `image/${fitted.type}`,
    bytes: fitted.bytes.length,
    width,
    height,
    name,
    originalDimensions,
  })
}

function describe(bytes: Uint8Array): ReturnType<typeof imageSize> | undefined {
  try {
    return imageSize(bytes)
  } catch {
    return undefined
  }
}
