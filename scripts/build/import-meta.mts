/** Goes into the bundle in place of `import.meta.url`, which some packages use and CommonJS lacks. */
import { pathToFileURL } from 'node:url'

const url = /* @__PURE__ */ (() => pathToFileURL(__filename).href)()

export { url as 'import.meta.url' }
