import type { ComponentChildren } from 'preact';
import type { PortView } from '../lib';
import { Link } from './details/parts';
import { formatId } from './text';
import './port.css';

interface Props {
  subgraph: number;
  tensor: number;
  name: string;
  port?: PortView;
  onShow(subgraph: number, tensor: number): void;
  children?: ComponentChildren;
}

/** An input or output, whose name leads to its tensor. */
export function PortRow({ subgraph, tensor, name, port, onShow, children }: Props) {
  return (
    <div class="port">
      <div>
        <Link onClick={() => onShow(subgraph, tensor)}>
          <span class="clamped" title={name}>
            {port?.display_name ?? (name || formatId('t', tensor, subgraph))}
          </span>
        </Link>
        {port && (
          <p class="tensor-type">
            <b>{port.shape}</b>{' '}
            <span class="muted">{[port.dtype, port.quantization].filter(Boolean).join(' · ')}</span>{' '}
            {!port.inferred && <span class="tag tag-warning">not inferred</span>}{' '}
            {port.possibly_stale && <span class="tag tag-warning">possibly stale</span>}
          </p>
        )}
      </div>
      {children}
    </div>
  );
}
