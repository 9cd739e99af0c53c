/** Links that open a file in the editor, or a web address. */
import type { ComponentChildren, VNode } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import { splitAddresses } from '../../src/view/card-text.ts'
import { request, tell } from '../host.ts'
import { usePanel } from '../model.ts'
import { longerPaths, relativePath, splitLocations, type FileLocation, type LocationInText } from './paths.ts'

/** Output that is still scrolling by is not asked about. */
const SETTLE_MS = 100

/** It has no `href`, so VS Code's own handling of links never sees it. */
export function FileLink({
  location,
  longer,
  children,
}: {
  location: FileLocation
  longer?: string[]
  children?: ComponentChildren
}): VNode {
  const cwd = usePanel('cwd')
  const open = (): void => {
    tell('openFile', { ...location, longer })
  }
  return (
    <a
      role="link"
      tabIndex={0}
      class="file"
      title={location.path}
      onClick={open}
      onKeyDown={({ key }) => {
        if (key === 'Enter') open()
      }}
    >
      {children ?? relativePath(location.path, cwd)}
    </a>
  )
}

/** Only the files can tell whether the words before a path belong to it, so the link grows once the host has looked. */
function GrowingLink({ lead, text, location }: LocationInText): VNode {
  const [found, setFound] = useState<string>()
  const longer = longerPaths(lead, location.path)
  useEffect(() => {
    const timer = longer.length
      ? setTimeout(() => {
          request('longestPath', { paths: longer }).then(setFound, () => undefined)
        }, SETTLE_MS)
      : undefined
    return () => {
      clearTimeout(timer)
    }
  }, [lead, location.path])
  const path = longer.find(other => other === found) ?? location.path
  const start = lead.length + location.path.length - path.length
  return (
    <>
      {lead.slice(0, start)}
      <FileLink location={{ ...location, path }} longer={longer}>
        {lead.slice(start) + text}
      </FileLink>
    </>
  )
}

export function linked(text: string): ComponentChildren {
  return splitLocations(text).map(part => (typeof part === 'string' ? part : <GrowingLink {...part} />))
}

export function WebLink({ url, children }: { url: string; children?: ComponentChildren }): VNode {
  return (
    <a href={url} title={url}>
      {children ?? url}
    </a>
  )
}

/** For Reins' own sentences. In a command's output, colours may cut an address in two. */
export function linkedSentence(text: string): ComponentChildren {
  return splitAddresses(text).map((part, at) => (at % 2 ? <WebLink url={part} /> : linked(part)))
}
