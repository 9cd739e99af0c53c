/** Pasted and dropped files. */
import { attempt, failure } from '../host.ts'
import { t } from '../l10n.ts'
import { addChips, composerBox } from './draft.ts'

const MAX_BYTES = 20 << 20

async function attachFile(file: File): Promise<void> {
  if (file.size > MAX_BYTES) {
    failure.value = t('{0} is over 20 MB, which is too large to attach.', file.name)
    return
  }
  const reader = new FileReader()
  await new Promise(resolve => {
    reader.onloadend = resolve
    reader.readAsDataURL(file)
  })
  if (typeof reader.result !== 'string') {
    failure.value = t('{0} could not be read.', file.name)
    return
  }
  const chip = await attempt('attachBytes', {
    name: file.name || t('Image'),
    mediaType: file.type,
    base64: reader.result.split(',')[1] ?? '',
  })
  if (chip) addChips([chip])
}

export function pasteFiles(event: ClipboardEvent): void {
  const { clipboardData: data } = event
  // Office programs put a picture of the copied text beside the text.
  if (!data?.files.length || (data.types.includes('text/plain') && data.types.includes('text/html'))) return
  event.preventDefault()
  for (const file of data.files) void attachFile(file)
}

const carriesFiles = (data: DataTransfer | null): data is DataTransfer =>
  Boolean(data?.types.some(type => type === 'Files' || type.endsWith('uri-list')))

function claim(event: DragEvent): void {
  if (!carriesFiles(event.dataTransfer)) return
  event.preventDefault()
  // Otherwise the workbench takes the drag, and opens the file.
  event.stopPropagation()
}

export const dropHandlers = {
  onDragEnter: claim,
  onDragOver: claim,
  onDrop(event: DragEvent): void {
    const { dataTransfer: data } = event
    if (!carriesFiles(data)) return
    claim(event)
    const uris = (data.getData('application/vnd.code.uri-list') || data.getData('text/uri-list'))
      .split(/\r?\n/)
      .filter(line => line && !line.startsWith('#'))
    if (data.files.length) for (const file of data.files) void attachFile(file)
    else
      void attempt('attachUris', { uris }).then(chips => {
        addChips(chips ?? [])
      })
    composerBox.current?.focus()
  },
}
