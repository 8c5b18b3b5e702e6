const WIDTH = 96;
const HEIGHT = 26;

function Box({ x, y, kind, label }: { x: number; y: number; kind: string; label: string }) {
  return (
    <g class={kind} transform={`translate(${x} ${y})`}>
      <rect width={WIDTH} height={HEIGHT} rx="6" />
      <text x={WIDTH / 2} y="17">
        {label}
      </text>
    </g>
  );
}

export function FusionPicture() {
  return (
    <svg class="fusion-picture" viewBox="0 0 300 176" role="img" aria-label="Three operators fuse into one">
      <path d="M50 0v176M218 0v176M116 88h34m-6-6 6 6-6 6" />
      <Box x={2} y={18} kind="layer" label="Conv2D" />
      <Box x={2} y={75} kind="absorbed" label="Add" />
      <Box x={2} y={132} kind="absorbed" label="Relu6" />
      <rect class="body" x="170" y="52" width={WIDTH} height="72" rx="6" />
      <Box x={170} y={52} kind="layer" label="Conv2D" />
      <text x="218" y="95">
        + bias
      </text>
      <text x="218" y="114">
        Relu6
      </text>
      <text class="shape" x="225" y="152">
        N×56×56×32
      </text>
    </svg>
  );
}
