/** The files that a call changed, as lines of its card. */
import type { ComponentChildren, VNode } from 'preact'
import type { CommandChanges, FileSummary } from '../../src/view/diff.ts'
import { t } from '../l10n.ts'
import { usePanel } from '../model.ts'
import { Counts, Icon, IconButton } from '../ui/controls.tsx'
import { useOpen } from '../ui/fold.tsx'
import { FileLink } from '../ui/links.tsx'
import { relativePath } from '../ui/paths.ts'

const LISTED_AT_FIRST = 5
const ICONS = { created: 'diff-added', changed: 'diff-modified', deleted: 'diff-removed', moved: 'diff-renamed' }

interface FileProps {
  file: FileSummary
  line?: number | undefined
}

export function FileName({ file: { path, movedFrom }, line }: FileProps): VNode {
  const cwd = usePanel('cwd')
  return (
    <span class="cut">
      {movedFrom !== undefined && <span class="dim">{relativePath(movedFrom, cwd)} → </span>}
      <FileLink location={line ? { path, line } : { path }} />
    </span>
  )
}

/** Its children are the file's diff. */
export function ChangedFile({
  file,
  line,
  open: byDefault,
  children,
}: FileProps & { open?: boolean; children?: ComponentChildren }): VNode {
  const [open, toggle] = useOpen(file.path, byDefault)
  const { kind = 'changed', added, removed } = file
  const labels = {
    created: t('New file'),
    changed: t('Changed file'),
    deleted: t('Deleted file'),
    moved: t('Moved file'),
  }
  return (
    <div class="changed-file">
      <div class="head">
        <Icon name={ICONS[kind]} label={labels[kind]} />
        <FileName file={file} line={line} />
        <Counts added={added} removed={removed} />
        <span class="grow" />
        {children && (
          <IconButton
            icon={open ? 'chevron-down' : 'chevron-right'}
            label={open ? t('Hide the diff') : t('Show the diff')}
            onClick={toggle}
          />
        )}
      </div>
      {open && children}
    </div>
  )
}

export function CommandFiles({ files, total }: CommandChanges): VNode {
  const [isWhole, showAll] = useOpen('files')
  const listed = isWhole ? files : files.slice(0, LISTED_AT_FIRST)
  return (
    <>
      {listed.map(file => (
        <ChangedFile key={file.path} file={file} />
      ))}
      {files.length > listed.length && (
        <button class="link more-output" onClick={showAll}>
          {t('Show more ({0})', total - listed.length)}
        </button>
      )}
      {isWhole && total > files.length && (
        <span class="dim more-output">{t('and {0} more', total - files.length)}</span>
      )}
    </>
  )
}
