/** Decodes one image and scales it to fit, on a thread of its own, since a large one takes seconds. */
import { parentPort, workerData } from 'node:worker_threads'
import photon from '@silvia-odwyer/photon-node'

export interface FitJob {
  readonly bytes: Uint8Array
  readonly type: string
  readonly orientation: number
  readonly maxPixels: number
  readonly maxBytes: number
}
export interface Fitted {
  readonly bytes: Uint8Array
  readonly type: string
  readonly width: number
  readonly height: number
}

const JPEG_QUALITY = 85

function fit({ bytes, type, orientation, maxPixels, maxBytes }: FitJob): Fitted {
  const original = photon.PhotonImage.new_from_byteslice(bytes)
  const [width, height] = [original.get_width(), original.get_height()]
  // Providers differ on animation, so a GIF always becomes its first frame.
  if (Math.max(width, height) <= maxPixels && bytes.length <= maxBytes && orientation === 1 && type !== 'gif')
    return { bytes, type, width, height }

  for (let scale = Math.min(1, maxPixels / Math.max(width, height)); ; scale *= 0.75) {
    const side = (length: number): number => Math.max(1, Math.round(length * scale))
    const image = upright(
      photon.resize(original, side(width), side(height), photon.SamplingFilter.CatmullRom),
      orientation,
    )
    const size = { width: image.get_width(), height: image.get_height() }
    const png = type === 'jpeg' ? undefined : image.get_bytes()
    if (png && png.length <= maxBytes) return { bytes: png, type: 'png', ...size }
    const jpeg = image.get_bytes_jpeg(JPEG_QUALITY)
    if (jpeg.length <= maxBytes) return { bytes: jpeg, type: 'jpeg', ...size }
  }
}

/** Applies an Exif orientation, which re-encoding would lose: 5 to 8 swap the axes, and each may mirror either axis. */
function upright(image: photon.PhotonImage, orientation: number): photon.PhotonImage {
  let turned = image
  if (orientation >= 5) {
    const [width, height] = [image.get_width(), image.get_height()]
    const pixels = new Uint32Array(image.get_raw_pixels().buffer)
    const transposed = pixels.map((_pixel, at) => pixels[(at % height) * width + Math.floor(at / height)] ?? 0)
    turned = new photon.PhotonImage(new Uint8Array(transposed.buffer), height, width)
  }
  if ([2, 3, 6, 7].includes(orientation)) photon.fliph(turned)
  if ([3, 4, 7, 8].includes(orientation)) photon.flipv(turned)
  return turned
}

parentPort?.postMessage(fit(workerData as FitJob))
