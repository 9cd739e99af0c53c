/** A button that opens a menu just above itself. The menu grows upwards, so rows that come late move none that are there. */
import type { ComponentChildren, VNode } from 'preact'
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks'
import type { MenuItem } from '../../src/view/protocol.ts'
import { tell } from '../host.ts'
import { classes, Icon } from './controls.tsx'

const MARGIN_PX = 8

interface MenuButtonProps {
  name: string
  value: string
  icon?: string
  class?: string
  /** Drawn only while the menu is open. */
  children: ComponentChildren
}

export function MenuButton({ name, value, icon, class: style, children }: MenuButtonProps): VNode {
  const id = useId()
  const button = useRef<HTMLButtonElement>(null)
  const popover = useRef<HTMLDivElement>(null)
  const [open, setOpen] = useState(false)
  useLayoutEffect(() => {
    if (!open) return
    const menu = popover.current as HTMLElement
    const place = (): void => {
      placeAbove(menu, button.current as HTMLElement)
    }
    const close = (): void => {
      menu.hidePopover()
    }
    const listening = new AbortController()
    addEventListener('resize', place, { signal: listening.signal })
    addEventListener('blur', close, { signal: listening.signal })
    place()
    const first = menu.querySelector<HTMLElement>('textarea') ?? menu
    first.focus()
    return () => {
      listening.abort()
    }
  }, [open])
  const label = `${name}: ${value}`
  return (
    <>
      <button
        ref={button}
        class={classes('picker', icon && 'with-icon', style)}
        popoverTarget={id}
        aria-haspopup="menu"
        aria-label={label}
        title={label}
      >
        {icon && <Icon name={icon} />}
        <span class="cut">{value}</span>
        <Icon name="chevron-down" />
      </button>
      <div
        ref={popover}
        id={id}
        class="menu"
        popover="auto"
        tabIndex={-1}
        onToggle={({ newState }) => {
          setOpen(newState === 'open')
        }}
        onKeyDown={moveFocus}
      >
        {open && children}
      </div>
    </>
  )
}

function placeAbove(menu: HTMLElement, button: HTMLElement): void {
  const { left, top } = button.getBoundingClientRect()
  const furthest = innerWidth - menu.offsetWidth - MARGIN_PX
  menu.style.left = `${Math.max(MARGIN_PX, Math.min(left, furthest))}px`
  menu.style.bottom = `${innerHeight - top + MARGIN_PX / 2}px`
  menu.style.setProperty('--room', `${top - 2 * MARGIN_PX}px`)
}

/** The first arrow key goes to the current choice. */
function moveFocus(event: KeyboardEvent): void {
  if (event.key !== 'ArrowDown' && event.key !== 'ArrowUp') return
  event.preventDefault()
  const menu = event.currentTarget as HTMLElement
  const rows = [...menu.querySelectorAll<HTMLElement>('[role^="menuitem"]')]
  const at = rows.findIndex(row => row === document.activeElement)
  const current = rows.find(row => row.ariaChecked === 'true') ?? rows[0]
  const next = at < 0 ? current : rows.at((at + (event.key === 'ArrowDown' ? 1 : -1)) % rows.length)
  next?.focus()
}

export function MenuList({ label, children }: { label: string; children: ComponentChildren }): VNode {
  return (
    <div class="menu-scroller">
      <div role="menu" aria-label={label}>
        {children}
      </div>
    </div>
  )
}

export function choose({ choice }: MenuItem, from: Element): void {
  from.closest<HTMLElement>('[popover]')?.hidePopover()
  tell('choose', choice)
}

export function MenuRow({ item }: { item: MenuItem }): VNode {
  const { icon, label, aside, detail, current } = item
  return (
    <button
      role={current === undefined ? 'menuitem' : 'menuitemradio'}
      aria-checked={current}
      onClick={({ currentTarget }) => {
        choose(item, currentTarget)
      }}
    >
      <Icon name={icon ?? (current ? 'check' : 'blank')} />
      <span class="cut" title={label}>
        {label}
      </span>
      <span class="aside cut">{icon && current ? <Icon name="check" /> : aside}</span>
      {detail && <span class="about">{detail}</span>}
    </button>
  )
}
