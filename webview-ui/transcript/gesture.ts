/** Whether the user may be scrolling up. A change of layout moves the view too, and its scroll events look the same. */
const GESTURE_MS = 1000
const UPWARD_KEYS = ['ArrowUp', 'PageUp', 'Home', ' ']

let lastGesture = -Infinity

export const userMayScroll = (): boolean => performance.now() - lastGesture <= GESTURE_MS

export function forgetGesture(): void {
  lastGesture = -Infinity
}

function scrollsUp(event: Event): boolean {
  const within = (selector: string): boolean =>
    event.target instanceof Element && Boolean(event.target.closest(selector))
  if (event instanceof KeyboardEvent)
    return event.key === 'Tab' || (UPWARD_KEYS.includes(event.key) && !within('textarea'))
  if (event instanceof WheelEvent) return event.deltaY < 0
  return event.type === 'touchmove' || (within('.scroller') && !within('button'))
}

for (const type of ['wheel', 'touchmove', 'pointerdown', 'keydown']) {
  addEventListener(
    type,
    event => {
      if (scrollsUp(event)) lastGesture = performance.now()
    },
    { capture: true, passive: true },
  )
}
addEventListener('resize', forgetGesture)
