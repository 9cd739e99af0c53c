/**
 * `ctx.sessionTelemetry`: where copies of session events are sent. There is no provider unless the user mounts one.
 *
 * Records of all sessions come interleaved, each session's in order, with secrets already redacted. A provider never
 * holds up a turn: if `emit` throws, that record is withheld with a warning.
 */

/** With `feedback-only`, `/feedback` releases the session up to that point, and nothing else is sent. */
export type TelemetrySharing = 'full' | 'feedback-only' | 'disabled'

export interface SessionTelemetryRecord {
  /** `ledger` for a logged event, and `ops` for a failure that the log does not hold. */
  readonly channel: 'ledger' | 'ops'
  readonly time: number
  readonly severity: 'info' | 'warn' | 'error'
  readonly attributes: Readonly<Record<string, string | number>>
  readonly body: unknown
}

export interface SessionTelemetry {
  readonly sharing: TelemetrySharing
  /** Only queues: it is called while an event is being appended. */
  emit(record: SessionTelemetryRecord): void
  /** Sends what is queued. The provider calls it when it is unloaded. */
  shutdown(): Promise<void>
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    sessionTelemetry: SessionTelemetry
  }
  interface Events {
    /** Waterfall, before each record is sent. The record is a copy. Return a redacted one, or undefined to withhold it, as a throw also does. */
    'session-telemetry/record'(
      record: SessionTelemetryRecord,
      next: () => SessionTelemetryRecord | undefined,
    ): SessionTelemetryRecord | undefined
  }
}
