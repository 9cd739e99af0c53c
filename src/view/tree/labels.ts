/** Short forms of a session's facts, for lists. */

const MINUTE_MS = 60_000
const UNITS = [
  ['year', 525_600],
  ['month', 43_200],
  ['week', 10_080],
  ['day', 1440],
  ['hour', 60],
  ['minute', 1],
] as const

/** Returns a writer of ages such as "5m ago". */
export function ageWriter(locale: string, now: number): (time: number) => string {
  const format = new Intl.RelativeTimeFormat(locale, { style: 'narrow' })
  return time => {
    const minutes = (now - time) / MINUTE_MS
    const [unit, size] = UNITS.find(([, least]) => minutes >= least) ?? []
    return unit
      ? format.format(-Math.floor(minutes / size), unit)
      : new Intl.RelativeTimeFormat(locale, { numeric: 'auto' }).format(0, 'second')
  }
}

/** The last part of a path from any system. */
export function folderName(path: string): string {
  return path.split(/[/\\]/).findLast(Boolean) ?? path
}
