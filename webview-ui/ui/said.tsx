/** Attached files and images, as chips. */
import type { VNode } from 'preact'
import { useEffect, useRef, useState } from 'preact/hooks'
import type { Said } from '../../src/view/transcript/items.ts'
import { request } from '../host.ts'
import { t } from '../l10n.ts'
import { Icon, IconButton } from './controls.tsx'
import { FileLink } from './links.tsx'
import { locationInCode } from './paths.ts'

export function Picture({ image }: { image: Said['images'][number] }): VNode {
  const [url, setUrl] = useState<string>()
  const [open, setOpen] = useState(false)
  useEffect(() => {
    request('image', { image }).then(setUrl, () => undefined)
  }, [image.attachmentId])
  const name = image.name ?? t('Image')
  if (!url)
    return (
      <span class="picture">
        <Icon name="file-media" label={name} />
      </span>
    )
  return (
    <>
      <button class="picture" title={name} onClick={() => setOpen(true)}>
        <img src={url} alt={name} />
      </button>
      {open && <Enlarged url={url} name={name} onClose={() => setOpen(false)} />}
    </>
  )
}

/** Any click closes it, and so does Escape. */
function Enlarged({ url, name, onClose }: { url: string; name: string; onClose: () => void }): VNode {
  const ref = useRef<HTMLDialogElement>(null)
  useEffect(() => ref.current?.showModal(), [])
  const close = (): void => ref.current?.close()
  return (
    <dialog ref={ref} class="enlarged" aria-label={name} onClose={onClose} onClick={close}>
      <div class="head">
        <span class="cut grow">{name}</span>
        <IconButton icon="close" label={t('Close')} onClick={close} />
      </div>
      <img src={url} alt={name} />
    </dialog>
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
