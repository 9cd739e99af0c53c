/** A line that opens to show more. */
import { createContext, type ComponentChildren, type VNode } from 'preact'
import { useContext } from 'preact/hooks'
import { target, toggled } from '../model.ts'
import { classes, Icon } from './controls.tsx'

/** The index of the transcript item that is being drawn. */
export const ItemIndex = createContext(-1)

/** The user's choice, else open if a search has led to this item, else `byDefault`. */
export function useOpen(name: string, byDefault = false): [open: boolean, toggle: () => void] {
  const at = useContext(ItemIndex)
  const key = `${at}:${name}`
  const open = toggled.value[key] ?? (target.value?.at === at || byDefault)
  return [
    open,
    () => {
      toggled.value = { ...toggled.value, [key]: !open }
    },
  ]
}

export interface FoldProps {
  name?: string
  icon: ComponentChildren
  title: ComponentChildren
  /** Beside the title and outside its button, so it may hold links and buttons. */
  aside?: ComponentChildren
  open?: boolean
  class?: string
  children?: ComponentChildren
}

export function Fold({ name = 'fold', icon, title, aside, open: byDefault, class: style, children }: FoldProps): VNode {
  const [open, toggle] = useOpen(name, byDefault)
  const head = (
    <>
      {typeof icon === 'string' ? <Icon name={icon} /> : icon}
      <span class="cut">{title}</span>
    </>
  )
  return (
    <div class={classes('fold', style)}>
      <div class="head">
        {children ? (
          <button class="toggle" aria-expanded={open} onClick={toggle}>
            {head}
            <Icon name={open ? 'chevron-down' : 'chevron-right'} />
          </button>
        ) : (
          <span class="toggle">{head}</span>
        )}
        {aside}
      </div>
      {open && children && <div class="body">{children}</div>}
    </div>
  )
}
