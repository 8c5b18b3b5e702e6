import { crc32, deflateRawSync } from 'node:zlib';

const shorts = (...numbers) => Buffer.from(new Uint16Array(numbers).buffer);
const longs = (...numbers) => Buffer.from(new Uint32Array(numbers).buffer);

export const storedZip = (files) => zip(files, 0, (bytes) => bytes);
export const deflatedZip = (files) => zip(files, 8, deflateRawSync);

function zip(files, method, pack) {
  let [members, directory] = [Buffer.alloc(0), Buffer.alloc(0)];
  for (const [text, bytes] of Object.entries(files)) {
    const [name, packed] = [Buffer.from(text), pack(bytes)];
    const shared = [
      shorts(20, 0, method, 0, 0),
      longs(crc32(bytes), packed.length, bytes.length),
      shorts(name.length, 0),
    ];
    const place = [shorts(0, 0, 0), longs(0, members.length)];
    directory = Buffer.concat([directory, longs(0x02014b50), shorts(20), ...shared, ...place, name]);
    members = Buffer.concat([members, longs(0x04034b50), ...shared, name, packed]);
  }
  const count = Object.keys(files).length;
  const end = [
    longs(0x06054b50, 0),
    shorts(count, count),
    longs(directory.length, members.length),
    shorts(0),
  ];
  return Buffer.concat([members, directory, ...end]);
}
