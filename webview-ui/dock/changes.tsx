/** The files that the session has changed. */
import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { action, tell } from '../host.ts'
import { t } from '../l10n.ts'
import { usePanel } from '../model.ts'
import { Button, Counts, Icon, IconButton } from '../ui/controls.tsx'
import { Fold } from '../ui/fold.tsx'
import { relativePath, splitName } from '../ui/paths.ts'

const AT_A_TIME = 100
const ICONS = { created: 'diff-added', modified: 'diff-modified', deleted: 'diff-removed' }

export function ChangesStrip(): VNode | null {
  const files = usePanel('changes') ?? []
  const cwd = usePanel('cwd')
  const [listed, setListed] = useState(AT_A_TIME)
  if (!files.length) return null
  const sum = (key: 'added' | 'removed'): number => files.reduce((total, file) => total + file[key], 0)
  const aside = (
    <>
      <Counts added={sum('added')} removed={sum('removed')} />
      <span class="grow" />
      {files.some(({ pending }) => pending) && (
        <span class="actions">
          <Button small primary onClick={action('keepAll')}>
            {t('Keep all')}
          </Button>
          <Button small onClick={action('undoAll')}>
            {t('Undo all')}
          </Button>
          <IconButton icon="diff-multiple" label={t('Review all changes')} onClick={action('reviewAll')} />
        </span>
      )}
    </>
  )
  return (
    <Fold
      name="changes"
      class="strip changes"
      icon="diff"
      title={files.length === 1 ? t('1 file changed') : t('{0} files changed', files.length)}
      aside={aside}
    >
      {files.slice(0, listed).map(({ path, status, pending, ...counts }) => {
        const [folder, name] = splitName(relativePath(path, cwd))
        const act = (which: 'keepFile' | 'undoFile' | 'openDiff') => (): void => {
          tell('actOnFile', { action: which, path })
        }
        return (
          <div key={path} class="head">
            <button
              class="line"
              title={path}
              disabled={status === 'deleted' && !pending}
              onClick={
                pending
                  ? act('openDiff')
                  : () => {
                      tell('openFile', { path })
                    }
              }
            >
              <Icon name={ICONS[status]} />
              <span class="cut grow">
                {name} <span class="dim">{folder}</span>
              </span>
              <Counts {...counts} />
            </button>
            {pending && (
              <>
                <IconButton icon="check" label={t('Keep {0}', name)} onClick={act('keepFile')} />
                <IconButton icon="discard" label={t('Undo {0}', name)} onClick={act('undoFile')} />
              </>
            )}
          </div>
        )
      })}
      {files.length > listed && (
        <button
          class="link more-files"
          onClick={() => {
            setListed(listed + AT_A_TIME)
          }}
        >
          {t('Show more ({0})', files.length - listed)}
        </button>
      )}
    </Fold>
  )
}
