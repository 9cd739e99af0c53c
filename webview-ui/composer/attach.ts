/** Pasted, dropped and picked files. */
import { attempt, failure } from '../host.ts'
import { t } from '../l10n.ts'
import type { Chip } from '../../src/view/requests.ts'
import { addWhenReady, composerBox } from './draft.ts'

const MAX_BYTES = 20 << 20

async function chipsOfFile(file: File, name: string): Promise<Chip[] | undefined> {
  if (file.size > MAX_BYTES) {
    failure.value = t('{0} is over 20 MB, which is too large to attach.', name)
    return undefined
  }
  const reader = new FileReader()
  await new Promise(resolve => {
    reader.onloadend = resolve
    reader.readAsDataURL(file)
  })
  if (typeof reader.result !== 'string') {
    failure.value = t('{0} could not be read.', name)
    return undefined
  }
  const chip = await attempt('attachBytes', { name, mediaType: file.type, base64: reader.result.split(',')[1] ?? '' })
  return chip && [chip]
}

function attachFiles(files: Iterable<File>): void {
  for (const file of files) {
    const name = file.name || t('Image')
    addWhenReady(name, chipsOfFile(file, name))
  }
}

/** The files come from the user's own machine, in a remote window too. */
export function pickFiles(): void {
  const input = Object.assign(document.createElement('input'), { type: 'file', multiple: true })
  input.onchange = () => {
    attachFiles(input.files ?? [])
    composerBox.current?.focus()
  }
  input.click()
}

export function pasteFiles(event: ClipboardEvent): void {
  const { clipboardData: data } = event
  // Office programs put a picture of the copied text beside the text.
  if (!data?.files.length || (data.types.includes('text/plain') && data.types.includes('text/html'))) return
  event.preventDefault()
  attachFiles(data.files)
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
    if (data.files.length) attachFiles(data.files)
    else addWhenReady(t('Loading'), attempt('attachUris', { uris }))
    composerBox.current?.focus()
  },
}
