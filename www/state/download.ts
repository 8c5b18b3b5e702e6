/** A download that failed, with a message that says why. */
export class DownloadError extends Error {}

export interface DownloadProgress {
  bytes: number;
  /** The size of the whole file, if the server gives it. */
  total?: number;
}

interface Options {
  signal?: AbortSignal;
  onProgress?: (received: DownloadProgress) => void;
}

export async function download(url: string, { signal, onProgress }: Options = {}): Promise<Blob> {
  const response = await request(url, signal);
  return (onProgress ? metered(response, onProgress) : response)
    .blob()
    .catch(() => fail(url, 'the connection broke off, or the browser has no room for the file'));
}

/** Compiles the file while it arrives. */
export async function downloadWasm(url: string): Promise<WebAssembly.Module> {
  // Streaming demands this content type, which not every host sends.
  const headers = { 'Content-Type': 'application/wasm' };
  return WebAssembly.compileStreaming(new Response((await request(url)).body, { headers })).catch((error) =>
    error instanceof WebAssembly.CompileError ? Promise.reject(error) : fail(url, 'the connection broke off'),
  );
}

async function request(url: string, signal?: AbortSignal): Promise<Response> {
  const response = await fetch(url, { signal }).catch(async () =>
    fail(url, await whyUnanswered(url, signal)),
  );
  return response.ok ? response : fail(url, `the server answered ${response.status}`);
}

function fail(url: string, cause: string): never {
  throw new DownloadError(`The download of ${url} failed: ${cause}`);
}

export function fileNameIn(url: string): string {
  const name = url.split(/[?#]/)[0].split('/').at(-1) || 'model';
  try {
    return decodeURIComponent(name);
  } catch {
    return name;
  }
}

/** A browser hides why a request failed. But if the same request succeeds in `no-cors` mode, the cause was CORS. */
async function whyUnanswered(url: string, signal?: AbortSignal): Promise<string> {
  const protocol = URL.canParse(url, location.href) ? new URL(url, location.href).protocol : '';
  if (!/^https?:$/.test(protocol)) return 'it is not an http or https address';
  try {
    await fetch(url, { signal, method: 'HEAD', mode: 'no-cors' });
    return 'its server does not let other sites read it (CORS). Download the file, and drop it here';
  } catch {
    const isMixed = protocol === 'http:' && location.protocol === 'https:';
    return isMixed ? 'a secure page cannot read an http address' : 'the server is out of reach';
  }
}

/**
 * Reports a response's progress. Its bytes pass through to the browser's own store, so the page never holds
 * them all.
 */
function metered({ body, headers }: Response, onProgress: (received: DownloadProgress) => void): Response {
  // With compression, Content-Length counts the compressed bytes, and not those that arrive here.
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
