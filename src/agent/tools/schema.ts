/** Reads a tool's JSON Schema: which types and keys a value may have at each level. */
import { isRecord } from '../../base/json.ts'

type Keywords = Readonly<Record<string, unknown>>

const COMBINATORS = ['allOf', 'anyOf', 'oneOf', 'then', 'else']
const STRUCTURE = [...COMBINATORS, '$ref', 'required']

/** One level of a schema, with references followed and the branches of unions laid side by side. */
export class Schema {
  private readonly root: Keywords
  private readonly branches: readonly Keywords[]

  private constructor(root: Keywords, nodes: readonly unknown[]) {
    this.root = root
    this.branches = flatten(root, nodes)
  }

  static of(root: Keywords): Schema {
    return new Schema(root, [root])
  }

  /** Empty when the schema does not say. */
  get types(): unknown[] {
    return [...this.all('type'), ...this.choices.map(typeOf)].map(type => (type === 'integer' ? 'number' : type))
  }

  get choices(): unknown[] {
    return [...this.all('enum'), ...this.all('const')]
  }

  get required(): string[] {
    return this.all('required').map(String)
  }

  get keys(): string[] {
    const declared = this.all('properties').flatMap(properties => Object.keys(properties as object))
    return [...new Set([...declared, ...this.required])]
  }

  /** An object of which nothing is said, so that any key may mean something. */
  get isFreeForm(): boolean {
    return this.branches.some(branch => {
      const isObject = [branch.type ?? 'object'].flat().includes('object')
      return isObject && !['properties', 'enum', 'const', ...STRUCTURE].some(keyword => keyword in branch)
    })
  }

  /** Without the branches of a tagged union that have another tag than `value`. */
  narrowed(value: Keywords): Schema {
    const conflicts = (branch: Keywords): boolean =>
      Object.entries(recordOf(branch.properties)).some(
        ([key, property]) => isRecord(property) && 'const' in property && key in value && property.const !== value[key],
      )
    const kept = this.branches.filter(branch => !conflicts(branch))
    if (kept.length === this.branches.length || !kept.some(branch => 'properties' in branch)) return this
    return Object.assign(Schema.of(this.root), { branches: kept })
  }

  /** Undefined for a key that the schema neither declares nor admits as an extra one. */
  property(key: string): Schema | undefined {
    const declared = this.all('properties').flatMap(properties =>
      Object.hasOwn(properties as object, key) ? [recordOf(properties)[key]] : [],
    )
    if (declared.length) return new Schema(this.root, declared)
    const patterned = this.all('patternProperties')
      .flatMap(patterns => Object.entries(recordOf(patterns)))
      .filter(([pattern]) => new RegExp(pattern).test(key))
      .map(([, schema]) => schema)
    const extra = [...patterned, ...this.all('additionalProperties'), ...this.all('unevaluatedProperties')]
    const admitted = extra.filter(schema => schema !== false)
    return admitted.length || this.required.includes(key) ? new Schema(this.root, admitted) : undefined
  }

  item(index: number): Schema {
    const itemOf = ({ prefixItems, items }: Keywords): unknown => {
      const tuple = prefixItems ?? items
      return Array.isArray(tuple) ? (tuple[index] ?? items) : items
    }
    return new Schema(this.root, this.branches.map(itemOf))
  }

  private all(keyword: string): unknown[] {
    return this.branches.flatMap(branch => (keyword in branch ? [branch[keyword]].flat() : []))
  }
}

export function typeOf(value: unknown): string {
  if (value === null) return 'null'
  return Array.isArray(value) ? 'array' : typeof value
}

function flatten(root: Keywords, nodes: readonly unknown[]): Keywords[] {
  const branches = new Set(nodes.filter(isRecord))
  for (const branch of branches) {
    const inner = COMBINATORS.flatMap(keyword => branch[keyword])
    inner.push(...Object.values(recordOf(branch.dependentSchemas)))
    if (typeof branch.$ref === 'string') inner.push(referenced(root, branch.$ref))
    for (const node of inner.filter(isRecord)) branches.add(node)
  }
  return [...branches]
}

function referenced(root: Keywords, reference: string): unknown {
  let node: unknown = root
  for (const part of reference.split('/').slice(1))
    node = recordOf(node)[decodeURIComponent(part).replaceAll('~1', '/').replaceAll('~0', '~')]
  return node
}

function recordOf(value: unknown): Keywords {
  return typeof value === 'object' && value !== null ? (value as Keywords) : {}
}
