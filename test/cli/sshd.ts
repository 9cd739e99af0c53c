/** An OpenSSH server on loopback, with keys and configuration of its own. */
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, readFileSync } from 'node:fs'
import { createServer, type AddressInfo } from 'node:net'
import { userInfo } from 'node:os'
import { dirname, join } from 'node:path'
import { rgPath } from '@vscode/ripgrep'
import which from 'which'
import { makeScratch, writeFiles } from '../support/scratch.ts'

export async function startSshd() {
  const sshd = await which('sshd', { path: `${process.env.PATH}:/usr/sbin` }).catch(() => {
    throw new Error('These tests need sshd. Install openssh-server.')
  })
  const { dir, userHome, remove } = makeScratch()
  for (const name of ['host', 'client'])
    execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', join(dir, name)])
  const probe = createServer().listen(0, '127.0.0.1')
  await once(probe, 'listening')
  const { port } = probe.address() as AddressInfo
  await new Promise(resolve => probe.close(resolve))
  writeFiles(dir, {
    // The greeting stands for a login script that prints.
    sshd_config:
      `ListenAddress 127.0.0.1:${port}\nHostKey ${dir}/host\nAuthorizedKeysFile ${dir}/client.pub\nPidFile none\nStrictModes no\nUsePAM no\nPasswordAuthentication no\n` +
      `SetEnv HOME=${userHome} PATH=${dirname(rgPath)}:/usr/bin:/bin MACHINE=far TOKENIZERS=on FAR_TOKEN=secret\nForceCommand echo Welcome; eval "$SSH_ORIGINAL_COMMAND"\n`,
    known_hosts: `[127.0.0.1]:${port} ${readFileSync(join(dir, 'host.pub'))}`,
    ssh_config:
      `Host far\nHostName 127.0.0.1\nPort ${port}\nUser ${userInfo().username}\nIdentityFile ${dir}/client\nIdentitiesOnly yes\nIdentityAgent none\n` +
      `UserKnownHostsFile ${dir}/known_hosts\nGlobalKnownHostsFile none\n`,
  })
  // Started by root, sshd wants this empty folder, which its service would have made.
  if (process.getuid?.() === 0) mkdirSync('/run/sshd', { recursive: true, mode: 0o755 })
  const server = spawn(sshd, ['-D', '-e', '-f', join(dir, 'sshd_config')], { stdio: ['ignore', 'ignore', 'pipe'] })
  await new Promise((resolve, reject) => {
    let said = ''
    server.stderr.on('data', piece => {
      if ((said += piece).includes('Server listening')) resolve(undefined)
    })
    server.once('exit', () => reject(new Error(`sshd did not start: ${said}`)))
  })
  return {
    args: ['-F', join(dir, 'ssh_config')],
    home: userHome,
    async stop() {
      server.kill()
      await once(server, 'exit')
      remove()
    },
  }
}
