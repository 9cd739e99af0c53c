/** A formula, as MathML elements that Temml builds. Until it has loaded, and if the formula is not valid, the source shows. */
import type { VNode } from 'preact'
import { useEffect, useRef, useState } from 'preact/hooks'
import type { MathToken } from '../../src/view/markdown.ts'
import { classes } from '../ui/controls.tsx'

/** In em and in points: how large a rule or a space may be. */
const MAX_SIZE: [number, number] = [20, 240]

export function Formula({ tex, display, raw }: MathToken): VNode {
  const holder = useRef<HTMLSpanElement>(null)
  const [drawn, setDrawn] = useState(false)
  useEffect(() => {
    const draw = async (): Promise<void> => {
      const { default: temml } = await import('temml')
      if (holder.current)
        temml.render(tex, holder.current, { displayMode: display, throwOnError: true, maxSize: MAX_SIZE })
    }
    draw().then(
      () => setDrawn(true),
      () => setDrawn(false),
    )
  }, [tex, display])
  return (
    <span class={classes('formula', display && 'display')} title={tex.trim()} tabIndex={display ? 0 : undefined}>
      <span ref={holder} />
      {!drawn && <code>{raw.trim()}</code>}
    </span>
  )
}
