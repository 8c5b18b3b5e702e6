/** Text whose tensor names may break after a separator, where a browser would cut them mid-word. */
export function Breakable({ text }: { text: string }) {
  const parts = text.split(/(?<=[/;])(?=\S)/);
  return <>{parts.flatMap((part, index) => (index === 0 ? part : [<wbr key={index} />, part]))}</>;
}
