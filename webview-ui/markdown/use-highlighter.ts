/** Colours code in a task of its own, so that a page of it never blocks typing. */
import { useEffect, useState } from 'preact/hooks'
import type * as Highlighter from './highlight.tsx'

/** Beyond this, colours would cost more elements and time than they are worth. */
const HIGHLIGHT_CHARS = 12_000

/** What `colour` makes of `code`. Undefined until then, and when there is no `language` or too much code. */
export function useHighlighter<Drawn>(
  code: string,
  language: string,
  colour: (highlighter: typeof Highlighter) => Drawn,
): Drawn | undefined {
  const [done, setDone] = useState<{ code: string; drawn: Drawn }>()
  useEffect(() => {
    if (!language || code.length > HIGHLIGHT_CHARS) return
    let wanted = true
    void import('./highlight.tsx').then(highlighter =>
      setTimeout(() => {
        if (wanted) setDone({ code, drawn: colour(highlighter) })
      }),
    )
    return () => {
      wanted = false
    }
  }, [code, language])
  return done?.code === code ? done.drawn : undefined
}
