import photon from '@silvia-odwyer/photon-node'
import { expect, test } from 'vitest'
import { bootApp } from '../support/app.ts'
import { useSmallModel } from '../support/window.ts'

/** Red on the left half, blue on the right. */
function picture(width, height) {
  const pixels = new Uint32Array(width * height).map((_pixel, at) => (at % width < width / 2 ? 0xff0000ff : 0xffff0000))
  return new photon.PhotonImage(new Uint8Array(pixels.buffer), width, height)
}

test('a small image is stored as it is, a large one is scaled to fit, and a turned photo is set upright', async () => {
  const { attachments } = (await bootApp()).ctx
  const small = picture(8, 4).get_bytes()
  const jpeg = picture(64, 32).get_bytes_jpeg(90)
  const rotateRight = Buffer.from('ffe100224578696600004d4d002a00000008000101120003000000010006000000000000', 'hex')
  const [kept, scaled, turned] = await Promise.all(
    [
      small,
      picture(4000, 20).get_bytes_webp(),
      Buffer.concat([jpeg.subarray(0, 2), rotateRight, jpeg.subarray(2)]),
    ].map(bytes => attachments.saveImage(bytes)),
  )
  expect(await attachments.readImage(kept)).toEqual(Buffer.from(small))
  expect(scaled).toMatchObject({
    mediaType: 'image/png',
    width: 2000,
    height: 10,
    originalDimensions: { width: 4000, height: 20 },
  })
  expect(turned).toMatchObject({ mediaType: 'image/jpeg', width: 32, height: 64 })
  const pixels = photon.PhotonImage.new_from_byteslice(await attachments.readImage(turned)).get_raw_pixels()
  expect([pixels[0] > 200, pixels.at(-2) > 200]).toEqual([true, true])
})

test('what is not a sound image is refused by name, and a forged id reads nothing', async () => {
  const { attachments } = (await bootApp()).ctx
  await expect(attachments.saveImage(Buffer.from('<svg width="1" height="1"/>'), 'a.svg')).rejects.toThrow(
    'a.svg is not a PNG, JPEG, WebP or GIF image.',
  )
  await expect(attachments.saveImage(picture(64, 64).get_bytes().subarray(0, 60), 'cut.png')).rejects.toThrow(
    /cut.png is damaged/,
  )
  await expect(attachments.saveImage(picture(9000, 1).get_bytes())).rejects.toThrow(/limit is 8192/)
  await expect(attachments.saveImage(new Uint8Array(21 << 20))).rejects.toThrow(/20 MiB/)
  expect(await attachments.readImage({ attachmentId: 'sha256:../../x' })).toBeUndefined()
})

test.each([
  [['text', 'image'], /^a.png: 8 × 4\.$/, 2],
  [['text'], /cannot see images/, 1],
])('read_image with a model that takes %j', async (inputs, text, blocks) => {
  const app = await bootApp({ files: { 'a.png': picture(8, 4).get_bytes() } })
  await useSmallModel(app, {
    window: 1e6,
    info: { inputs },
    reply: (_request, n) => (n === 1 ? { call: ['read_image', { file_path: 'a.png' }] } : { text: 'Seen.' }),
  })
  await app.send('Look.')
  expect(app.results()[0]).toMatch(text)
  expect(app.events('tool/result')[0].message.content[0].content).toHaveLength(blocks)
})
