/** Decides which hosts one command may connect to, and asks the user when it first tries one. */
import type { Socket } from 'node:net'
import type { Context } from '@deepseek-ai/cordis'
import { phrase } from '../../base/phrase.ts'
import { KeyedQueue } from '../../base/queue.ts'
import type { ApprovalAnswer, Concern } from '../approval/service.ts'
import type { PathPolicy } from '../path-policy.ts'
import { hostName, hostNameOf, PUBLIC_REGISTRIES, registryHosts } from '../registries.ts'
import { allowsNetwork } from '../rules/command-parts.ts'
import { heldRules, type HeldRules } from '../rules/held.ts'
import type { Address } from './keeper-process.ts'
import { refusal, type Questions } from './questions.ts'

/** By workspace, so that an answer about the registries is there before the next host is asked about. */
const asking = new KeyedQueue()

const TOO_LATE = 'The connection was approved after the command had given up on it. If that failed it, run it again.'

export class Hosts {
  /** Whether the command has connected to any. */
  used = false
  private readonly ctx: Context
  private readonly policy: PathPolicy
  private readonly questions: Questions
  /** Approved for this command alone. */
  private readonly approved = new Set<string>()
  /** With the turn in which each was refused. The next may have somebody to ask. */
  private readonly refused = new Map<string, { turn: number; answer: ApprovalAnswer }>()
  private readonly sockets = new Map<Socket, string>()

  constructor(ctx: Context, policy: PathPolicy, questions: Questions) {
    this.ctx = ctx
    this.policy = policy
    this.questions = questions
  }

  readonly gate = async ({ host, port }: Address, socket: Socket): Promise<boolean> => {
    const name = hostName(host, port)
    const known = this.allows(name, await this.rules())
    if (!known) {
      const answer = asking.run(this.policy.roots.join(), () => this.ask(name))
      this.questions.track(answer)
      if (!(await answer)) return false
    }
    this.used = true
    if (socket.destroyed || socket.readableEnded) this.questions.notes.add(TOO_LATE)
    else this.questions.notes.delete(TOO_LATE)
    if (!this.sockets.has(socket)) socket.on('close', () => this.sockets.delete(socket))
    this.sockets.set(socket, name)
    return true
  }

  /** Ends the connections whose rule has been revoked. */
  enforce(held: HeldRules): void {
    for (const [socket, name] of this.sockets) if (!this.allows(name, held)) socket.destroy()
  }

  close(): void {
    for (const socket of this.sockets.keys()) socket.destroySoon()
  }

  private rules(): Promise<HeldRules> {
    return heldRules(this.ctx, this.questions.request.agent)
  }

  private allows(name: string, held: HeldRules): boolean {
    const rules = held.rules.map(({ rule }) => rule)
    if (this.approved.has(name) || allowsNetwork(rules, this.questions.request.command)) return true
    const hosts = rules.flatMap(rule => {
      if (rule.kind === 'registries') return rule.hosts
      return rule.kind === 'host' ? (hostNameOf(rule.name) ?? []) : []
    })
    return hosts.includes(name)
  }

  private async ask(name: string): Promise<boolean> {
    const { notes, request } = this.questions
    const { turn, turnOpen } = request.agent.session.position
    const held = await this.rules()
    if (this.allows(name, held)) return true
    const registries = registryHosts(this.policy.roots, this.policy.home, this.ctx.app.env)
    const isRegistry = registries.includes(name)
    const subject = isRegistry ? 'registries' : name
    const earlier = this.refused.get(subject)
    const title = phrase('Let this command connect to {0}?', name)
    const answer =
      earlier?.turn === turn
        ? earlier.answer
        : await this.questions.ask(title, [isRegistry ? aboutRegistries(registries, held) : aboutHost(name, held)])
    if (answer.outcome === 'allowed-once') {
      if (!this.allows(name, await this.rules())) this.approved.add(name)
      return true
    }
    if (turnOpen) this.refused.set(subject, { turn, answer })
    const remedy = `reins permissions allow ${isRegistry ? '--registries' : `--host ${name}`}`
    const hint = answer.outcome === 'rejected' ? '' : ` The user can allow it with: ${remedy}`
    notes.add(`The sandbox did not let it connect to ${name}. ${refusal(answer)}${hint}`)
    return false
  }
}

function aboutHost(name: string, held: HeldRules): Concern {
  return { ask: phrase('Connect to {0}.', name), rules: held.drafts([{ kind: 'host', name }]) }
}

export function aboutRegistries(hosts: string[], held: HeldRules): Concern {
  const configured = hosts.filter(host => !PUBLIC_REGISTRIES.includes(host))
  const ask = phrase(
    "Connect to this workspace's package registries: {0}. A plain Allow holds for the workspace.",
    [...configured, 'npm, PyPI, crates.io, Go, Maven…'].join(', '),
  )
  return { ask, rules: held.drafts([{ kind: 'registries', hosts }]), lasting: true }
}
