/** A command's output, in the terminal's colours. */
import Anser from 'anser'
import type { ComponentChildren } from 'preact'
import { classes } from '../ui/controls.tsx'
import { linked } from '../ui/links.tsx'

const MAX_STYLED_PARTS = 400
// eslint-disable-next-line no-control-regex
const TITLES_AND_LINKS = /\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)/g

function colour(name: string | null, rgb: string | null): string | undefined {
  const [, bright = '', base] = /^ansi-(bright-)?([a-z]+)$/.exec(name ?? '') ?? []
  if (base === 'truecolor') return `rgb(${rgb})`
  return base && `var(--vscode-terminal-ansi${bright && 'Bright'}${base[0]?.toUpperCase()}${base.slice(1)})`
}

export function coloured(output: string): ComponentChildren {
  // A carriage return starts the line again, as progress bars expect.
  const text = output
    .replace(TITLES_AND_LINKS, '')
    .split('\n')
    .map(line => line.replace(/\r+$/, '').split('\r').at(-1))
    .join('\n')
  const parts = Anser.ansiToJson(text, { use_classes: true, remove_empty: true })
  const plain = Math.max(0, parts.length - MAX_STYLED_PARTS)
  return [
    parts
      .slice(0, plain)
      .map(({ content }) => content)
      .join(''),
    ...parts.slice(plain).map(({ content, fg, bg, fg_truecolor, bg_truecolor, decorations }) => {
      if (!fg && !bg && !decorations.length) return linked(content)
      const style = { '--fg': colour(fg, fg_truecolor), '--bg': colour(bg, bg_truecolor) }
      return (
        <span
          class={classes(
            style['--fg'] && 'ansi-fg',
            style['--bg'] && 'ansi-bg',
            ...decorations.map(name => `ansi-${name}`),
          )}
          style={style}
        >
          {linked(content)}
        </span>
      )
    }),
  ]
}
