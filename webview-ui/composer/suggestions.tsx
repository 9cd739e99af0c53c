/** The list that opens on `@` and on a leading `/`. */
import type { VNode } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import type { Chip } from '../../src/view/requests.ts'
import { attempt } from '../host.ts'
import { t, worded } from '../l10n.ts'
import { Icon } from '../ui/controls.tsx'
import { splitName } from '../ui/paths.ts'

export const CHIP_ICONS: Record<Chip['kind'], string> = {
  file: 'file',
  folder: 'folder',
  symbol: 'symbol-method',
  problems: 'warning',
  diff: 'git-compare',
  session: 'comment-discussion',
  selection: 'selection',
  text: 'file-code',
  image: 'file-media',
}

export interface Trigger {
  readonly sign: '@' | '/'
  readonly query: string
  readonly start: number
}
export interface Suggestion {
  readonly icon: string
  readonly label: string
  readonly hint?: string
  readonly detail: string
  readonly insert: string
  readonly chip?: Chip
}

/** Chinese and Japanese put no space before `@`, while an address has a Latin letter there. */
export function triggerAt(text: string, caret: number): Trigger | undefined {
  const before = text.slice(Math.max(0, caret - 200), caret)
  const query = /(?<![\w.@-])@([^\s@]*)$/.exec(before)?.[1]
  if (query !== undefined) return { sign: '@', query, start: caret - query.length - 1 }
  return before.length === caret && /^\/[^\s/]*$/.test(before)
    ? { sign: '/', query: before.slice(1), start: 0 }
    : undefined
}

async function lookUp({ sign, query }: Trigger): Promise<Suggestion[]> {
  if (sign === '@') {
    return ((await attempt('mentions', { query })) ?? []).map(({ chip, detail }) => {
      const [folder, name] =
        chip.kind === 'file' || chip.kind === 'folder' ? splitName(chip.label) : [detail, chip.label]
      return { icon: CHIP_ICONS[chip.kind], label: name, detail: folder, insert: `@${chip.label} `, chip }
    })
  }
  const index = (name: string): number => name.toLowerCase().indexOf(query.toLowerCase())
  return ((await attempt('commands', {})) ?? [])
    .filter(({ name }) => index(name) >= 0)
    .sort((a, b) => index(a.name) - index(b.name))
    .map(({ name, description, hint = '' }) => ({
      icon: 'symbol-event',
      label: `/${name}`,
      hint: worded(hint),
      detail: worded(description),
      insert: `/${name} `,
    }))
}

/** `fresh` is false while the list is still that of an earlier keystroke. */
export function useSuggestions(trigger: Trigger | undefined): { list: readonly Suggestion[]; fresh: boolean } {
  const key = trigger && trigger.sign + trigger.query
  const [found, setFound] = useState<{ key: string | undefined; list: readonly Suggestion[] }>({
    key: undefined,
    list: [],
  })
  useEffect(() => {
    let current = true
    if (trigger)
      void lookUp(trigger).then(list => {
        if (current) setFound({ key, list })
      })
    else setFound({ key, list: [] })
    return () => {
      current = false
    }
  }, [key])
  return { list: trigger ? found.list : [], fresh: found.key === key }
}

const keepInView = (option: HTMLElement | null): void => option?.scrollIntoView({ block: 'nearest' })

export function Suggestions({
  list,
  active,
  onPick,
}: {
  list: readonly Suggestion[]
  active: number
  onPick: (suggestion: Suggestion) => void
}): VNode {
  return (
    <ul
      id="suggestions"
      class="suggestions"
      role="listbox"
      tabIndex={0}
      aria-label={t('Suggestions')}
      onMouseDown={event => {
        event.preventDefault()
      }}
    >
      {list.map((suggestion, at) => (
        <li
          id={`suggestion-${at}`}
          role="option"
          aria-selected={at === active}
          ref={at === active ? keepInView : null}
          onClick={() => {
            onPick(suggestion)
          }}
        >
          <Icon name={suggestion.icon} />
          <span class="cut">
            {suggestion.label} <span class="detail">{suggestion.detail}</span>
          </span>
          {suggestion.hint && <span class="hint cut">{suggestion.hint}</span>}
        </li>
      ))}
    </ul>
  )
}
