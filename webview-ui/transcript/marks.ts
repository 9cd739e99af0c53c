/** Scrolls to an item, and marks the text that was searched for without changing any element. */
import { escapedForPattern } from '../../src/view/shared.ts'

/** Returns the way to take the marks off. */
export function markMatches(slot: HTMLElement, { at, query }: { at: number; query?: string }): () => void {
  const element = slot.querySelector(`[data-item="${at}"]`) ?? slot
  const mark = (): Range[] => {
    const ranges = query ? rangesOf(element, query) : []
    CSS.highlights.set('found', new Highlight(...ranges))
    return ranges
  }
  const [first] = mark()
  const scroller = slot.closest('.scroller') as HTMLElement
  first?.startContainer.parentElement?.scrollIntoView({ block: 'nearest', inline: 'nearest' })
  scroller.scrollTop +=
    (first ?? element).getBoundingClientRect().top - scroller.getBoundingClientRect().top - scroller.clientHeight / 3
  element.classList.add('sought')
  const redrawn = new MutationObserver(mark)
  redrawn.observe(element, { childList: true, subtree: true })
  return () => {
    redrawn.disconnect()
    element.classList.remove('sought')
    if (!document.querySelector('.sought')) CSS.highlights.delete('found')
  }
}

/** A match may span several text nodes, as in highlighted code. */
function rangesOf(root: Element, query: string): Range[] {
  const nodes: { node: Node; start: number }[] = []
  let text = ''
  for (const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT); walker.nextNode();) {
    nodes.push({ node: walker.currentNode, start: text.length })
    text += walker.currentNode.nodeValue ?? ''
  }
  const point = (offset: number, isEnd: boolean): [Node, number] => {
    const { node, start } = nodes.findLast(({ start }) =>
      isEnd ? start < offset : start <= offset,
    ) as (typeof nodes)[number]
    return [node, offset - start]
  }
  return [...text.matchAll(new RegExp(escapedForPattern(query), 'gi'))].slice(0, 500).map(match => {
    const range = new Range()
    range.setStart(...point(match.index, false))
    range.setEnd(...point(match.index + match[0].length, true))
    return range
  })
}
