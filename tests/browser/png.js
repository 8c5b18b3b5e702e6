import { crc32, deflateSync } from 'node:zlib';

/** A PNG with red, green, blue and alpha for each pixel of each row. */
export function png(name, rows) {
  const word = (number) => Buffer.from(Uint32Array.of(number).buffer).reverse();
  const chunk = (type, data) => {
    const body = Buffer.concat([Buffer.from(type), data]);
    return [word(data.length), body, word(crc32(body))];
  };
  const buffer = Buffer.concat([
    Buffer.from('\x89PNG\r\n\x1a\n', 'latin1'),
    ...chunk('IHDR', Buffer.concat([word(rows[0].length), word(rows.length), Buffer.of(8, 6, 0, 0, 0)])),
    ...chunk('IDAT', deflateSync(Buffer.from(rows.flatMap((row) => [0, ...row.flat()])))),
    ...chunk('IEND', Buffer.of()),
  ]);
  return { name, buffer };
}
