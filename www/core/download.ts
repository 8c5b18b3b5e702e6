/** A download that failed, with a message that says why. */
export class DownloadError extends Error {}

export interface Received {
  bytes: number;
  /** If the server says. */
  total?: number;
}

interface Options {
  signal?: AbortSignal;
  onProgress?: (received: Received) => void;
}

export async function download(url: string, { signal, onProgress }: Options = {}): Promise<Blob> {
  const fail = (cause: string): never => {
    throw new DownloadError(`${url} could not be downloaded: ${cause}`);
  };
  const response = await fetch(url, { signal }).catch(() =>
    fail('the server is out of reach, or does not let other sites read it (CORS)'),
  );
  if (!response.ok) fail(`the server answered ${response.status}`);
  return (onProgress ? metered(response, onProgress) : response)
    .blob()
    .catch(() => fail('the connection broke off, or the browser has no room for the file'));
}

/** The bytes pass through to the browser's own store, so the page never holds them all. */
function metered({ body, headers }: Response, onProgress: (received: Received) => void): Response {
  // With compression, the length counts other bytes than those that arrive here.
  const length = headers.has('content-encoding') ? 0 : Number(headers.get('content-length'));
  let bytes = 0;
  const meter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, output) {
      bytes += chunk.length;
      onProgress({ bytes, total: bytes <= length ? length : undefined });
      output.enqueue(chunk);
    },
  });
  return new Response(body?.pipeThrough(meter));
}
