/** Find in the conversation. The host searches every item, whether or not the page has it. */
import type { VNode } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import { focusComposer } from '../composer/draft.ts'
import { attempt } from '../host.ts'
import { t } from '../l10n.ts'
import { overlay, reveal, target, toggled } from '../model.ts'
import { IconButton } from '../ui/controls.tsx'
import { autoFocus, TextBox } from '../ui/text-box.tsx'

const TYPING_PAUSE_MS = 120

export function Find(): VNode {
  const [query, setQuery] = useState('')
  const [found, setFound] = useState<{ hits: readonly number[]; index: number }>()
  const go = (hits: readonly number[], index: number): void => {
    setFound({ hits, index })
    toggled.value = Object.fromEntries(Object.entries(toggled.value).filter(([, open]) => open))
    if (hits[index] === undefined) target.value = undefined
    else void reveal(hits[index], query)
  }
  useEffect(() => {
    let current = true
    const timer = setTimeout(
      () =>
        void attempt('find', { query }).then(hits => {
          if (current && hits) go(hits, hits.length - 1)
        }),
      TYPING_PAUSE_MS,
    )
    return () => {
      current = false
      clearTimeout(timer)
    }
  }, [query])
  const step = (by: number): true => {
    if (found?.hits.length) go(found.hits, (found.index + by + found.hits.length) % found.hits.length)
    return true
  }
  const close = (): void => {
    // What the search opened stays open, or the text would move away.
    if (target.value) target.value = { at: target.value.at }
    overlay.value = undefined
    focusComposer()
  }
  return (
    <div class="find" role="search">
      <TextBox
        label={t('Find in conversation')}
        placeholder={t('Find')}
        value={query}
        onChange={setQuery}
        boxRef={autoFocus}
        onEscape={close}
        onKey={({ key, shiftKey }) => key === 'Enter' && step(shiftKey ? 1 : -1)}
      />
      <span class="count" role="status">
        {query && found && (found.hits.length ? t('{0} of {1}', found.index + 1, found.hits.length) : t('No results'))}
      </span>
      <IconButton icon="arrow-up" label={t('Previous match')} disabled={!found?.hits.length} onClick={() => step(-1)} />
      <IconButton icon="arrow-down" label={t('Next match')} disabled={!found?.hits.length} onClick={() => step(1)} />
      <IconButton icon="close" label={t('Close')} onClick={close} />
    </div>
  )
}
