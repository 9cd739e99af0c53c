/**
 * Only VS Code and the user give the page the focus. If the page took it, a late timer or message would close
 * the quick pick, or take the keys from the editor, that the user has gone to meanwhile.
 */
let waiting: HTMLElement | null = null

/** Now if the page has the focus, and otherwise when it next gets it. */
export function focusInPage(box: HTMLElement | null): void {
  if (document.hasFocus()) box?.focus()
  else waiting = box
}

/** When the page gets the focus by other means than a click on something, it goes to the box that waits, or else to the usual one. */
export function passFocusOn(usual: { readonly current: HTMLElement | null }): void {
  // The window hears of a click before what was clicked has taken focus.
  addEventListener('focus', () =>
    setTimeout(() => {
      const nothingChosen = document.activeElement === document.body && getSelection()?.isCollapsed
      let box = nothingChosen ? usual.current : null
      if (waiting?.isConnected) box = waiting
      waiting = null
      if (!document.querySelector(':active')) focusInPage(box)
    }),
  )
}
