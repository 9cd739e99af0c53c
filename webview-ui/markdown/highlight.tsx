/** The highlighter, which is loaded when there is first some finished code to show. */
import { common, createLowlight } from 'lowlight'
import type { ComponentChildren } from 'preact'
import type { DiffLine } from '../../src/view/diff.ts'

const lowlight = createLowlight(common)
type Node = ReturnType<typeof lowlight.highlight>['children'][number]

const SAME_AS: Record<string, string> = { vue: 'xml', svelte: 'xml', htm: 'xml', pyi: 'python' }

/** The pieces of each line, with one element for each piece that has a colour. */
export function highlightLines(code: string, language: string): ComponentChildren[][] {
  if (!lowlight.registered(language)) return code.split('\n').map(line => [line])
  const lines: ComponentChildren[][] = [[]]
  const add = (node: Node, style?: string): void => {
    if (node.type === 'element')
      for (const child of node.children) add(child, (node.properties.className as string[]).join(' '))
    if (node.type !== 'text') return
    node.value.split('\n').forEach((text, at) => {
      if (at) lines.push([])
      if (text) lines.at(-1)?.push(style ? <span class={style}>{text}</span> : text)
    })
  }
  for (const node of lowlight.highlight(language, code).children) add(node)
  return lines
}

/** Each side of each hunk is read as one text, so that a comment or a string may span lines. */
export function highlightDiff(lines: readonly DiffLine[], path: string): ComponentChildren[] {
  const extension = /\w*$/.exec(path)?.[0].toLowerCase() ?? ''
  const language = Object.hasOwn(SAME_AS, extension) ? (SAME_AS[extension] as string) : extension
  const hunks: DiffLine[][] = [[]]
  for (const line of lines) {
    if (line.sign === 'gap') hunks.push([])
    else hunks.at(-1)?.push(line)
  }
  const drawn = new Map<DiffLine, ComponentChildren>()
  for (const side of hunks.flatMap(hunk => ['+', '-'].map(other => hunk.filter(({ sign }) => sign !== other)))) {
    const coloured = highlightLines(side.map(({ text }) => text).join('\n'), language)
    side.forEach((line, at) => drawn.set(line, coloured[at]))
  }
  return lines.map(line => drawn.get(line))
}
