/** Whether the core turned a request down and can go on. After any other error its worker cannot be trusted. */
export function isRefusal(error: unknown): error is Error {
  return error instanceof Error && error.name === 'Refusal';
}

export function refusal(message: string): Error {
  return Object.assign(new Error(message), { name: 'Refusal' });
}
