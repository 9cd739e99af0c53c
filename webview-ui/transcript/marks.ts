/** Scrolls to an item, and marks the text that was searched for without changing any element. */
import { findPattern, TEXT_BREAK } from '../../src/view/find.ts'
import type { Target } from '../model.ts'

/** Reins' own labels, which the host does not count. */
const NOT_SEARCHED = '.bar, .actions, .unseen, .turn-foot, .badge, .counts, .tally, .formula, .glimpse, button.link'
const BLOCKS = 'div, p, li, td, th, pre, h3, h4, h5, h6, .diff > div > *, .cut, .detail'
const MOST_MARKS = 2000

/** Marks the query wherever it is drawn, also as that changes. Returns the way to take the marks off. */
export function markAll(scroller: Element, query: string): () => void {
  const mark = (): void => {
    const ranges = [...scroller.querySelectorAll('[data-item], .excerpt')].flatMap(item => rangesOf(item, query))
    CSS.highlights.set('found', new Highlight(...ranges.slice(-MOST_MARKS)))
  }
  const stop = keepUp(scroller, mark)
  return () => {
    stop()
    CSS.highlights.delete('found')
  }
}

/** Scrolls to the target's match, or else to its item. Returns the way to take the mark off. */
export function markTarget(slot: HTMLElement, { at, query, nth = 0 }: Target): () => void {
  const element = slot.querySelector('.excerpt') ?? slot.querySelector(`[data-item="${at}"]`) ?? slot
  const highlight = new Highlight()
  highlight.priority = 1
  CSS.highlights.set('current', highlight)
  let match: Range | undefined
  const stop = keepUp(element, () => {
    const ranges = query ? rangesOf(element, query) : []
    match = ranges[nth] ?? ranges.at(-1)
    highlight.clear()
    if (match) highlight.add(match)
  })
  scrollTo(match ?? element, match?.startContainer.parentElement ?? element.parentElement)
  if (!match) element.classList.add('sought')
  return () => {
    stop()
    highlight.clear()
    element.classList.remove('sought')
  }
}

function keepUp(root: Element, mark: () => void): () => void {
  const redrawn = new MutationObserver(mark)
  redrawn.observe(root, { childList: true, characterData: true, subtree: true })
  mark()
  return () => {
    redrawn.disconnect()
  }
}

/** A card's output scrolls too, and a match may be far inside one long element of it. */
function scrollTo(sought: Range | Element, inside: Element | null): void {
  for (let box = inside; box && !box.matches('.transcript'); box = box.parentElement) {
    const { top, left, right } = sought.getBoundingClientRect()
    const frame = box.getBoundingClientRect()
    box.scrollTop += top - frame.top - box.clientHeight / 3
    if (left < frame.left || right > frame.right) box.scrollLeft += left - frame.left - box.clientWidth / 3
  }
}

/** A match may span several text nodes, as in highlighted code. */
function rangesOf(root: Element, query: string): Range[] {
  const nodes: { node: Node; start: number }[] = []
  let text = ''
  let lastBlock: Element | null | undefined
  for (const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT); walker.nextNode();) {
    const node = walker.currentNode
    if (node.parentElement?.closest(NOT_SEARCHED)) continue
    const block = node.parentElement?.closest(BLOCKS)
    if (block !== lastBlock) text += TEXT_BREAK
    else if (node.previousSibling?.nodeName === 'BR') text += '\n'
    lastBlock = block
    nodes.push({ node, start: text.length })
    text += node.nodeValue ?? ''
  }
  const point = (offset: number, isEnd: boolean): [Node, number] => {
    const holder = nodes.findLast(({ start }) => (isEnd ? start < offset : start <= offset))
    return holder ? [holder.node, offset - holder.start] : [root, 0]
  }
  return [...text.matchAll(findPattern(query))].slice(0, MOST_MARKS).map(match => {
    const range = new Range()
    range.setStart(...point(match.index, false))
    range.setEnd(...point(match.index + match[0].length, true))
    return range
  })
}
