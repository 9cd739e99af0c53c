/** The small parts that everything else is made of. */
import type { ComponentChildren, VNode } from 'preact'
import { useState } from 'preact/hooks'
import { tell } from '../host.ts'
import { t } from '../l10n.ts'

/** `name` is a codicon's. Without a label it is decoration. */
export function Icon({ name, label }: { name: string; label?: string | undefined }): VNode {
  const style = `codicon codicon-${name}`
  return label ? (
    <span class={style} role="img" aria-label={label} title={label} />
  ) : (
    <span class={style} aria-hidden="true" />
  )
}

export function IconButton({
  icon,
  label,
  onClick,
  disabled,
}: {
  icon: string
  label: string
  onClick: () => void
  disabled?: boolean
}): VNode {
  return (
    <button class="icon" aria-label={label} title={label} disabled={disabled} onClick={onClick}>
      <Icon name={icon} />
    </button>
  )
}

/** The second click of a double click is dropped: by then the button may belong to the next approval. */
export function Button({
  primary,
  small,
  onClick,
  ...rest
}: {
  primary?: boolean
  small?: boolean
  disabled?: boolean
  title?: string
  onClick: () => void
  children: ComponentChildren
}): VNode {
  return (
    <button
      class={classes('button', primary && 'primary', small && 'small')}
      onClick={({ detail }) => {
        if (detail < 2) onClick()
      }}
      {...rest}
    />
  )
}

export function CopyButton({ label = t('Copy'), text }: { label?: string; text: () => string }): VNode {
  const [copied, setCopied] = useState(false)
  const copy = (): void => {
    tell('copy', { text: text() })
    setCopied(true)
    setTimeout(setCopied, 1200, false)
  }
  return <IconButton icon={copied ? 'check' : 'copy'} label={label} onClick={copy} />
}

export function Counts({ added, removed }: { added: number; removed: number }): VNode {
  return (
    <span class="counts">
      <span class="added">+{added}</span> <span class="removed">−{removed}</span>
    </span>
  )
}

/** Those that do not fit are left out whole, since half a number misleads. */
export function Figures({ parts }: { parts: readonly string[] }): VNode {
  return (
    <span class="figures dim" title={parts.join(' · ')}>
      {parts.map((part, at) => (
        <span>{at ? ` · ${part}` : part}</span>
      ))}
    </span>
  )
}

export function Notice({
  tone,
  icon = tone,
  children,
  actions,
}: {
  tone: 'info' | 'warning' | 'error'
  icon?: string
  children: ComponentChildren
  actions?: ComponentChildren
}): VNode {
  return (
    <div class={`notice ${tone}`} role={tone === 'error' ? 'alert' : undefined}>
      <Icon name={icon} />
      <div class="grow">
        <div class="message">{children}</div>
        {actions && <div class="actions">{actions}</div>}
      </div>
    </div>
  )
}

export function classes(...names: unknown[]): string {
  return names.filter(Boolean).join(' ')
}
