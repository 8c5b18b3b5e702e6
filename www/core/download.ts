/** A download that failed, with a message that says why. */
export class DownloadError extends Error {}

export async function download(url: string, signal?: AbortSignal): Promise<Blob> {
  const unreachable = (): never => {
    throw new DownloadError(
      `${url} could not be downloaded: the server is out of reach, or does not let other sites read it (CORS)`,
    );
  };
  const response = await fetch(url, { signal }).catch(unreachable);
  if (!response.ok) {
    throw new DownloadError(`${url} could not be downloaded: the server answered ${response.status}`);
  }
  return response.blob().catch(unreachable);
}
