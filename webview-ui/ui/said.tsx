/** Attached files and images, as chips. */
import type { VNode } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import type { Said } from '../../src/view/transcript/items.ts'
import { request } from '../host.ts'
import { t } from '../l10n.ts'
import { Icon } from './controls.tsx'
import { FileLink } from './links.tsx'
import { locationInCode } from './paths.ts'

export function Picture({ image }: { image: Said['images'][number] }): VNode {
  const [url, setUrl] = useState<string>()
  useEffect(() => {
    request('image', { image }).then(setUrl, () => undefined)
  }, [image.attachmentId])
  const name = image.name ?? t('Image')
  return (
    <span class="picture">
      {url ? <img src={url} alt={name} title={name} /> : <Icon name="file-media" label={name} />}
    </span>
  )
}

export function Attached({ images, attachments }: Pick<Said, 'images' | 'attachments'>): VNode | null {
  if (!images.length && !attachments.length) return null
  return (
    <div class="chips">
      {images.length > 0 && (
        <div class="chips pictures">
          {images.map(image => (
            <Picture key={image.attachmentId} image={image} />
          ))}
        </div>
      )}
      {attachments.map(label => {
        const location = locationInCode(label)
        return (
          <span key={label} class="chip">
            <Icon name={location ? 'file' : 'attach'} />
            <span class="cut">{location ? <FileLink location={location}>{label}</FileLink> : label}</span>
          </span>
        )
      })}
    </div>
  )
}
