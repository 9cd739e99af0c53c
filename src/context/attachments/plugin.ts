/** The provider of `ctx.attachments`, and the `read_image` tool. */
import { basename } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import * as z from 'zod/mini'
import { ToolError } from '../../agent/tools/service.ts'
import { phrase, translatable } from '../../base/phrase.ts'
import type {} from '../../boot/service.ts'
import type {} from '../../capabilities/fs/service.ts'
import type {} from '../../llm/selection/service.ts'
import type {} from '../../llm/service.ts'
import { imagesIn } from '../../storage/blobs/service.ts'
import { MAX_IMAGE_INPUT_BYTES, type Attachments } from './service.ts'

export const name = 'attachment-local'
export const inject = ['app', 'storage', 'tools', 'fs', 'llm', 'agentDefaultModel']

export function apply(ctx: Context): void {
  const images = imagesIn(ctx, ctx.app.home)
  const attachments: Attachments = {
    saveImage: async (bytes, imageName) => (await import('./store.ts')).saveImage(images, bytes, imageName),
    readImage: ({ attachmentId }) => images.get(attachmentId),
  }
  ctx.provide('attachments', attachments)

  ctx.tools.register({
    name: 'read_image',
    description: 'Look at a PNG, JPEG, WebP or GIF file.',
    input: z.object({ file_path: z.string().check(z.minLength(1)) }),
    access: ({ file_path }) => [{ kind: 'read', path: file_path }],
    isConcurrencySafe: () => true,
    presentCall: ({ file_path }) => ({
      title: translatable('Read'),
      kind: 'read',
      icon: 'file-media',
      path: file_path,
    }),
    presentApproval: ({ file_path }) => ({ title: phrase('Read this file?'), detail: file_path }),
    execute: async ({ file_path }, { agent, signal }) => {
      const { provider, model } = ctx.agentDefaultModel.selectionFor(agent)
      if (!(await ctx.llm.resolveModelInfo(provider, model, signal)).inputs.includes('image')) {
        throw new ToolError(
          'UNSUPPORTED_CONTENT',
          `${model} cannot see images. Ask the user to describe it, or to select a model that can.`,
        )
      }
      const path = ctx.fs.locate(file_path, agent.session)
      const file = await ctx.fs.stat(path)
      if (file?.kind !== 'file')
        throw new ToolError('FS_NOT_FOUND', `${file_path} is not a file. Use glob to find the image.`)
      if (file.size > MAX_IMAGE_INPUT_BYTES) throw new ToolError('FS_TOO_LARGE', `${file_path} is larger than 20 MiB.`)
      return attachments.saveImage(await ctx.fs.readBytes(path), basename(path))
    },
    output: {
      render: (attachment, { file_path }) => {
        const { width, height, originalDimensions: original } = attachment
        const scaled = original ? `, scaled down from ${original.width} × ${original.height}` : ''
        return [
          { type: 'text', text: `${file_path}: ${width} × ${height}${scaled}.` },
          { type: 'image', attachment },
        ]
      },
    },
  })
}
