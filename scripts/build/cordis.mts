/** Takes needless costs out of Cordis, in the product and in the tests alike. The build fails if a new version no longer has them. */
import type { Plugin } from 'rolldown'

const EDITS: readonly (readonly [from: string | RegExp, to: string])[] = [
  // Each time a plugin starts or stops, it goes through every service and makes two proxies to reach the same table. That grows with the square of the rows.
  [
    /for \(const key of Reflect\.ownKeys\(this\.ctx\.reflect\.store\)\) \{\s*const impl = this\.ctx\.reflect\.store\[key\];/,
    'const services = this.ctx.reflect.store; for (const key of Reflect.ownKeys(services)) {\nconst impl = services[key];',
  ],
  // Every use of a service makes an error in case it is missing. Now the error is made when it is thrown.
  [
    'new Error(`cannot get property "${prop}" without inject`)',
    '{ message: `cannot get property "${prop}" without inject` }',
  ],
  [
    'function enhanceError(error) {',
    'function enhanceError(error) { if (!(error instanceof Error)) return new Error(error.message);',
  ],
  // Every effect captures stacks, to splice into that of a failure. A failure now keeps its own stack.
  [/(?:\/\* @__PURE__ \*\/ )?new Error\(\)/g, '{ stack: "" }'],
  // Each call of a listener goes through one proxy, and through another for every argument.
  [
    'listener = this.ctx.reflect.bind(listener);',
    `const plain = listener, owner = this.ctx;
    listener = function (...args) {
      for (let at = 0; at < args.length; at++) args[at] = getTraceable(owner, args[at]);
      return Reflect.apply(plain, getTraceable(owner, this), args);
    };`,
  ],
  // Every look at a context tries to parse the key as a number.
  ['parseInt(prop).toString() === prop', '(prop < "A" && $&)'],
  // It announces its own workings through several proxies. Now it does so once anyone has listened.
  ['var EventsService = class {', 'const heard = new Set();\nvar EventsService = class {'],
  ['const hooks = this._hooks[name] ||= [];', 'heard.add(name); $&'],
  ['if (!name.startsWith("internal/"))', 'if (heard.has("internal/dispatch")) $&'],
  [/this\.context\.emit\(("internal\/(?:status|plugin)"),/g, 'if (heard.has($1)) $&'],
  [/for \(const name of names\) \{\s*const self = Object\.create/, 'if (heard.has("internal/service")) $&'],
  ['config = this.context.waterfall(this, "internal/config",', 'if (heard.has("internal/config")) $&'],
  [/(ctx\.events\.waterfall\(("internal\/get"), ctx, prop, error,)/, '((next) => heard.has($2) ? $1 next) : next())('],
  // A service that comes or goes makes it ask every plugin whether it cares. Now those that do are kept by the service's name.
  ['props = Object.create(null);', '$& dependents = Object.create(null);'],
  [
    'const remove = runtime.fibers.push(this);',
    '$& const { dependents } = parent.reflect, sets = Object.keys(this.inject).map((name) => (dependents[name] ??= new Set()).add(this));',
  ],
  ['if (this.ctx.registry.has(runtime.callback)) {', 'for (const set of sets) set.delete(this); $&'],
  [
    'for (const runtime of this.ctx.registry.values()) for (const fiber of runtime.fibers) {',
    'for (const fiber of new Set(names.flatMap((name) => [...this.dependents[name] ?? []]))) {',
  ],
]

export function cordisPlugin(): Plugin {
  return {
    name: 'reins-cordis',
    transform: {
      filter: { id: /[/\\]cordis[/\\]lib[/\\]index\.js$/ },
      handler: source => ({ code: EDITS.reduce(edit, source), map: null }),
    },
  }
}

function edit(code: string, [from, to]: (typeof EDITS)[number]): string {
  const edited = code.replace(from, to)
  if (edited === code) throw new Error(`Cordis no longer holds ${String(from)}. See whether this edit is still needed.`)
  return edited
}
