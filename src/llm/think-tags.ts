/** Takes a leading `<think>…</think>`, or Mistral's `[THINK]…[/THINK]`, out of streamed text. A server that does not parse it leaves the model's reasoning there. */

const OPENING = /^\s*(?:<(think|thinking|thought)>|\[THINK\])/
const MAX_HELD_CHARS = 100

export class ThinkTags {
  /** Whatever follows is the answer, and need not come here. */
  isOver = false
  found = false
  private held = ''
  private closing: string | undefined
  private startsBlock = true
  private readonly write: (type: 'text' | 'reasoning', text: string) => void

  constructor(write: (type: 'text' | 'reasoning', text: string) => void) {
    this.write = write
  }

  push(text: string): void {
    this.held += text
    if (!this.found) this.readOpening()
    if (this.closing) this.readReasoning(this.closing)
    if (this.found && !this.closing && this.held.trim()) this.flush()
  }

  /** Writes what is held back because it might have been part of a tag. */
  flush(): void {
    this.write(this.closing ? 'reasoning' : 'text', this.found && !this.closing ? this.held.trimStart() : this.held)
    this.held = ''
    this.isOver = true
  }

  private readOpening(): void {
    const [opening, name] = OPENING.exec(this.held) ?? []
    if (opening) {
      this.found = true
      this.closing = name ? `</${name}>` : '[/THINK]'
      this.held = this.held.slice(opening.length)
      return
    }
    const start = this.held.trimStart()
    const mayOpen = /^(?:<[a-z]*|\[[A-Z]*)?$/.test(start) && this.held.length < MAX_HELD_CHARS
    if (!mayOpen) this.flush()
  }

  private readReasoning(closing: string): void {
    if (this.startsBlock) this.held = this.held.trimStart()
    const end = this.held.indexOf(closing)
    const lastTag = this.held.lastIndexOf(closing.charAt(0))
    const undecided = lastTag >= 0 && closing.startsWith(this.held.slice(lastTag)) ? lastTag : this.held.length
    const reasoning = this.held.slice(0, end >= 0 ? end : undecided)
    this.write('reasoning', reasoning)
    if (reasoning) this.startsBlock = false
    this.held = this.held.slice(reasoning.length + (end >= 0 ? closing.length : 0))
    if (end >= 0) this.closing = undefined
  }
}
