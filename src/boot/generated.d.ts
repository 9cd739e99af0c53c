/** Modules that the build generates; see `scripts/build`. */
declare module 'reins:bundle/*' {
  export const bundle: import('./rows.ts').Bundle
}

declare module 'reins:bundles' {
  /** The bundles that only the `reins` command mounts on request, by name. */
  export const optionalBundles: Readonly<
    Record<string, (() => Promise<{ bundle: import('./rows.ts').Bundle }>) | undefined>
  >
  export const version: string
}

/** The path of a file from a package, which the build puts beside the code. */
declare module 'asset:*' {
  const path: string
  export default path
}

/** The path of a worker thread's entry, which the build bundles. */
declare module 'worker:*' {
  const path: string
  export default path
}
