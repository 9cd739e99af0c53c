/** What all cards share. Arguments come from a model, so a card reads them through `field` and expects anything. */
import type { ComponentChildren, VNode } from 'preact'
import { useContext } from 'preact/hooks'
import type { Item } from '../../src/view/transcript/items.ts'
import { tell } from '../host.ts'
import { t, worded } from '../l10n.ts'
import { state } from '../model.ts'
import { useSelected } from '../store.ts'
import { Button, classes, Icon } from '../ui/controls.tsx'
import { Fold, RowIndex, type FoldProps } from '../ui/fold.tsx'
import { linked } from '../ui/links.tsx'
import { Attached } from '../ui/said.tsx'

export interface CardProps {
  item: Item<'tool'>
}

export const field = (record: unknown, key: string): unknown =>
  (record as Record<string, unknown> | null | undefined)?.[key]

export function textField(record: unknown, key: string): string {
  const value = field(record, key)
  return typeof value === 'string' || typeof value === 'number' ? String(value) : ''
}

export const wentWrong = ({ status }: CardProps['item']): boolean =>
  status === 'failed' || status === 'denied' || status === 'stopped'

function StatusIcon({ item: { status }, icon }: CardProps & { icon: string }): VNode {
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
export function Card({
  item,
  icon,
  still,
  children,
  class: style,
  ...rest
}: CardProps & Omit<FoldProps, 'icon'> & { icon: string; still?: boolean }): VNode {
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

function Reason({ item }: CardProps): VNode {
  const told = item.text.replace(/^Error: /, '')
  const text = item.status === 'failed' ? told : worded(item.why ?? told)
  return (
    <div class="reason dim verbatim" tabIndex={text.length > 200 ? 0 : undefined}>
      {linked(text)}
    </div>
  )
}

/** Keep and Undo while the call's changes wait for review, then what was decided. */
export function Decision({ item: { callId, verdict } }: CardProps): VNode | null {
  const pending = useSelected(state, ({ pendingCalls }) => pendingCalls?.includes(callId))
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

export function MoreOutput({ item }: CardProps): VNode | null {
  const at = useContext(RowIndex)
  if (!item.clipped || item.status === 'running') return null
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

/** The result of a call that succeeded, or nothing. */
export function resultOf(item: CardProps['item'], content: ComponentChildren = linked(item.text)): ComponentChildren {
  if (wentWrong(item) || (!item.text && !item.images?.length)) return undefined
  return (
    <>
      {item.text && (
        <pre class="output" tabIndex={0}>
          {content}
        </pre>
      )}
      <Attached images={item.images ?? []} attachments={[]} />
      <MoreOutput item={item} />
    </>
  )
}
