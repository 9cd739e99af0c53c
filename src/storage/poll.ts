/** Noticing what other processes write. Polling a `stat` works on every file system, and on files that do not exist yet. */

const POLL_MS = 200

/** Runs `check` now, and again a moment after each run. It keeps no process alive, and reports a lasting failure once. */
export function poll(check: () => Promise<unknown>, report: (error: unknown) => void): () => void {
  let timer: NodeJS.Timeout | undefined
  let stopped = false
  let failing = false
  const round = (): void => {
    void check()
      .then(
        () => {
          failing = false
        },
        (error: unknown) => {
          if (!failing && !stopped) report(error)
          failing = true
        },
      )
      .then(() => {
        if (!stopped) timer = setTimeout(round, POLL_MS).unref()
      })
  }
  round()
  return () => {
    stopped = true
    clearTimeout(timer)
  }
}
