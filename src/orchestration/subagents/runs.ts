/** Which children are at work, and for whom. */
import type { Agent } from '../../agent/service.ts'

export interface Run {
  readonly parent: Agent
  readonly child: Agent
  readonly abort: AbortController
  /** Aborted by an interrupt, or by a Stop further up. */
  readonly signal: AbortSignal
  readonly done: Promise<unknown>
  /** Whether the child would still take a message. */
  open: boolean
}

export class Runs {
  private readonly byChild = new Map<string, Run>()
  private readonly stops = new WeakMap<Agent, AbortController>()

  add(run: Run): void {
    this.byChild.set(run.child.id, run)
  }

  delete(childId: string): void {
    this.byChild.delete(childId)
  }

  get(childId: string): Run | undefined {
    return this.byChild.get(childId)
  }

  of(parentId: string): Run[] {
    return [...this.byChild.values()].filter(run => run.parent.id === parentId)
  }

  /** Aborts when the agent is next cancelled, which also reaches a child that is only being created. */
  stopSignal(agent: Agent): AbortSignal {
    const stop = this.stops.get(agent) ?? new AbortController()
    this.stops.set(agent, stop)
    return stop.signal
  }

  stopAll(agent: Agent): void {
    this.stops.get(agent)?.abort()
    this.stops.delete(agent)
  }

  isBelow(ancestorId: string, childId: string): boolean {
    const parentId = this.byChild.get(childId)?.parent.id
    return parentId !== undefined && (parentId === ancestorId || this.isBelow(ancestorId, parentId))
  }

  async settled(parentId: string): Promise<void> {
    while (this.of(parentId).length) await Promise.all(this.of(parentId).map(run => run.done))
  }
}
