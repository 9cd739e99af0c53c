/** What all cards share. */
import type { VNode } from 'preact'
import { useContext } from 'preact/hooks'
import type { Card } from '../../src/view/shared.ts'
import type { Item } from '../../src/view/transcript/items.ts'
import { tell } from '../host.ts'
import { t, worded } from '../l10n.ts'
import { usePanel } from '../model.ts'
import { Button, classes, Icon } from '../ui/controls.tsx'
import { Fold, ItemIndex, type FoldProps } from '../ui/fold.tsx'
import { FileLink, linkedSentence, WebLink } from '../ui/links.tsx'
import { withRelativePaths } from '../ui/paths.ts'

export interface CallProps {
  item: Item<'tool'>
}
export interface CardProps extends CallProps {
  card: Card
}

const ICONS: Record<NonNullable<Card['kind']>, string> = {
  read: 'file',
  search: 'search',
  edit: 'edit',
  execute: 'terminal',
  fetch: 'globe',
  think: 'checklist',
  switch_mode: 'tasklist',
  ask: 'question',
  delegate: 'hubot',
}
const DETAIL_CHARS = 200

export const iconOf = ({ icon, kind }: Card): string => icon ?? (kind ? ICONS[kind] : 'tools')

/** The argument that the card shows whole. */
export function inputText({ args }: Item<'tool'>, { input }: Card): string {
  const value = (args as Record<string, unknown> | null)?.[input?.argument ?? '']
  return typeof value === 'string' ? value : ''
}

export const wentWrong = ({ status }: Item<'tool'>): boolean =>
  status === 'failed' || status === 'denied' || status === 'stopped'

function StatusIcon({ item: { status }, icon }: CallProps & { icon: string }): VNode {
  switch (status) {
    case 'streaming':
    case 'running':
      return <Icon name="loading" label={t('Running')} />
    case 'waiting':
      return <Icon name="shield" label={t('Waiting for approval')} />
    case 'failed':
      return <Icon name="error" label={t('Failed')} />
    case 'denied':
      return <Icon name="circle-slash" label={t('Refused')} />
    case 'stopped':
      return <Icon name="circle-slash" label={t('Cut short')} />
    default:
      return <Icon name={icon} />
  }
}

/** A line with the call's state, which opens to its children. A call that went wrong says why beneath it. One that is `still` does not spin: it waits for the user, or its children spin. */
export function Frame({
  item,
  card,
  still,
  children,
  class: style,
  ...rest
}: CardProps & Omit<FoldProps, 'icon'> & { still?: boolean }): VNode {
  const icon = iconOf(card)
  return (
    <>
      <Fold
        {...rest}
        class={classes('card', style)}
        icon={still && item.status === 'running' ? icon : <StatusIcon item={item} icon={icon} />}
      >
        {children}
      </Fold>
      {wentWrong(item) && <Reason item={item} />}
    </>
  )
}

export function Title({ card: { title, detail = '', kind } }: { card: Card }): VNode {
  const Detail = kind === 'search' ? 'code' : 'span'
  return (
    <>
      {worded(title)}{' '}
      <Detail class="detail">{typeof detail === 'string' ? detail.slice(0, DETAIL_CHARS) : worded(detail)}</Detail>
    </>
  )
}

export function CardLink({ card: { path, line, url } }: { card: Card }): VNode | null {
  if (path)
    return (
      <span class="cut">
        <FileLink location={line ? { path, line } : { path }} />
        {line && <span class="dim">:{line}</span>}
      </span>
    )
  if (!url) return null
  return (
    <span class="cut">
      <WebLink url={url}>{url.slice(url.indexOf('//') + 2)}</WebLink>
    </span>
  )
}

function Reason({ item: { why, text } }: CallProps): VNode {
  return <Remark text={why ? worded(why) : text} />
}

export function Notes({ card: { notes } }: { card: Card }): VNode | null {
  return notes?.length ? <Remark text={notes.map(worded).join('\n')} /> : null
}

function Remark({ text }: { text: string }): VNode {
  const cwd = usePanel('cwd')
  const mayScroll = text.length > 200 || text.includes('\n')
  return (
    <div class="reason dim verbatim" tabIndex={mayScroll ? 0 : undefined}>
      {linkedSentence(withRelativePaths(text, cwd))}
    </div>
  )
}

/** Keep and Undo while the call's changes wait for review, then what was decided. */
export function Decision({ item: { callId, verdict } }: CallProps): VNode | null {
  const pending = usePanel('pendingCalls')?.includes(callId)
  const choice = (keep: boolean, icon: string, label: string): VNode => (
    <Button
      small
      title={label}
      onClick={() => {
        tell('decideCall', { callId, keep })
      }}
    >
      <Icon name={icon} />
      {label}
    </Button>
  )
  if (pending)
    return (
      <span class="actions decision">
        {choice(true, 'check', t('Keep'))}
        {choice(false, 'discard', t('Undo'))}
      </span>
    )
  return verdict ? <span class="dim fixed">{verdict === 'keep' ? t('Kept') : t('Undone')}</span> : null
}

export function MoreOutput({ item, more = item.clipped }: CallProps & { more?: boolean | undefined }): VNode | null {
  const at = useContext(ItemIndex)
  if (!more || item.status === 'running') return null
  return (
    <button
      class="link more-output"
      onClick={() => {
        tell('openOutput', { at })
      }}
    >
      {t('Open the whole output')}
    </button>
  )
}
