/** Pure functions only: no address here is ever contacted or looked up. */
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { hostnameOf, isPublic, mayConnect } from '../../../src/capabilities/web/addresses.ts'
import { parseWebUrl } from '../../../src/capabilities/web/service.ts'

test.each([
  '0.0.0.0',
  '127.0.0.1',
  '127.9.9.9',
  '10.1.2.3',
  '172.16.0.1',
  '172.31.255.255',
  '192.168.1.1',
  '169.254.169.254',
  '100.64.0.1',
  '198.18.0.1',
  '224.0.0.1',
  '255.255.255.255',
  '::',
  '::1',
  'fe80::1',
  'fe80::1%eth0',
  'fd00::1',
  'fec0::1',
  'ff02::1',
  '::ffff:10.0.0.1',
  '::7f00:1',
  '64:ff9b::a00:1',
  '64:ff9b:1::1',
  '2002:a00:1::',
  '2001::1',
])('%s is not public', address => expect(isPublic(address)).toBe(false))

test.each(['8.8.8.8', '172.15.255.255', '172.32.0.1', '2606:4700::1', '::ffff:8.8.8.8', '64:ff9b::808:808'])(
  '%s is public',
  address => expect(isPublic(address)).toBe(true),
)

test('an IPv4 address is judged the same in every spelling', async () => {
  await fc.assert(
    fc.property(fc.ipV4(), address => {
      const number = address.split('.').reduce((sum, part) => sum * 256 + Number(part), 0)
      for (const host of [
        number,
        `0x${number.toString(16)}`,
        `0${number.toString(8)}`,
        `[::ffff:${address}]`,
        `[64:ff9b::${address}]`,
      ]) {
        expect(isPublic(hostnameOf(parseWebUrl(`http://${host}/`)))).toBe(isPublic(address))
      }
    }),
    { seed: 1, numRuns: 300 },
  )
})

test.each([
  ['http://wiki.corp/', '10.0.0.5', 'Wiki.Corp', true],
  ['https://wiki.corp/', '10.0.0.5', 'wiki.corp:443', true],
  ['http://wiki.corp:8080/', '10.0.0.5', 'wiki.corp:80', false],
  ['http://wiki.corp.example/', '10.0.0.5', 'wiki.corp', false],
  ['http://a.example/', '10.0.0.5', '10.0.0.0/8', true],
  ['http://a.example/', '::ffff:10.0.0.5', '10.0.0.5', true],
  ['http://a.example/', '10.0.0.6', '10.0.0.5', false],
  ['http://a.example/', 'fd00::1', '10.0.0.0/8', false],
  ['http://a.example/', '::1', '::1', true],
  ['http://a.example/', '10.0.0.5', '', false],
])('%s at %s, with %j allowed: %s', (url, address, entry, expected) =>
  expect(mayConnect(new URL(url), address, [entry])).toBe(expected),
)

test.each(['file:///etc/hosts', 'ftp://a.example/', 'a.example/page', 'https://me:secret@a.example/', ''])(
  '%j cannot be fetched',
  url => {
    expect(() => parseWebUrl(url)).toThrow(expect.objectContaining({ code: 'WEB_BAD_URL' }))
  },
)
