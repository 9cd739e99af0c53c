/** Provides `ctx.sessionTelemetry` as OpenTelemetry logs, over OTLP/HTTP. */
import { Agent as HttpAgent } from 'node:http'
import { Agent as HttpsAgent } from 'node:https'
import type { Context } from '@deepseek-ai/cordis'
import { OTLPLogExporter } from '@opentelemetry/exporter-logs-otlp-http'
import { resourceFromAttributes } from '@opentelemetry/resources'
import { BatchLogRecordProcessor, LoggerProvider, type LogRecordExporter } from '@opentelemetry/sdk-logs'
import * as z from 'zod/mini'
import type {} from '../../boot/service.ts'
import type {} from '../../llm/http/service.ts'
import { messageOf } from '../../base/errors.ts'
import type { SessionTelemetry } from './service.ts'

export const name = 'session-telemetry-otel'
export const inject = ['app', 'proxy']
export const Config = z.strictObject({
  mode: z._default(z.enum(['FULL', 'FEEDBACK_ONLY', 'DISABLED']), 'FULL'),
  exporter: z.strictObject({
    url: z.url({ protocol: /^https?$/ }),
    headers: z._default(z.record(z.string(), z.string()), {}),
  }),
})
type Settings = z.output<typeof Config>

const SEVERITIES = { info: 9, warn: 13, error: 17 }
/** Also the longest that a dead collector holds up an exit. */
const TIMEOUT_MS = 3000
/** One feedback can release a whole long session at once. */
const MAX_QUEUED = 50_000

export async function apply(ctx: Context, { mode, exporter }: Settings): Promise<void> {
  if (mode === 'DISABLED') return
  const provider = new LoggerProvider({
    resource: resourceFromAttributes({ 'service.name': 'reins', 'service.version': ctx.app.version }),
    processors: [
      new BatchLogRecordProcessor({
        exporter: await openExporter(ctx, exporter),
        maxQueueSize: MAX_QUEUED,
        exportTimeoutMillis: TIMEOUT_MS,
      }),
    ],
  })
  const telemetry: SessionTelemetry = {
    sharing: mode === 'FULL' ? 'full' : 'feedback-only',
    emit({ channel, time, severity, attributes, body }) {
      provider.getLogger(`reins/${channel}`).emit({
        timestamp: new Date(time),
        severityNumber: SEVERITIES[severity],
        severityText: severity.toUpperCase(),
        attributes,
        body,
      })
    },
    // The exporter has reported the cause.
    shutdown: () => provider.shutdown().catch(() => undefined),
  }
  // Earlier than the unloading, while a failure can still be reported.
  ctx.on('app/shutdown', () => telemetry.shutdown())
  ctx.effect(() => () => telemetry.shutdown())
  ctx.provide('sessionTelemetry', telemetry)
}

/** It reports the first failure of each outage, where the library would stay silent. */
async function openExporter(ctx: Context, { url, headers }: Settings['exporter']): Promise<LogRecordExporter> {
  const endpoint = new URL(url)
  const agent = (await ctx.proxy.agentFor(endpoint)) ?? new (endpoint.protocol === 'https:' ? HttpsAgent : HttpAgent)()
  const exporter = new OTLPLogExporter({ url, headers, timeoutMillis: TIMEOUT_MS, httpAgentOptions: () => agent })
  let failing = false
  return {
    export(records, done) {
      exporter.export(records, result => {
        if (result.error && !failing)
          ctx.logger.warn('Telemetry could not be sent to %s: %s', endpoint.origin, messageOf(result.error))
        failing = result.error !== undefined
        done(result)
      })
    },
    forceFlush: () => exporter.forceFlush(),
    shutdown: () => exporter.shutdown(),
  }
}
