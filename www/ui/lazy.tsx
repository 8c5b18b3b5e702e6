import type { ComponentType, FunctionComponent } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { Callout } from './Callout';

/** A component whose code is downloaded when it is first shown. If that fails, it says so in its place. */
export function lazy<Props extends object>(
  load: () => Promise<{ default: ComponentType<Props> }>,
): FunctionComponent<Props> {
  return function Lazy(props) {
    const [loaded, setLoaded] = useState<{ default: ComponentType<Props> } | 'failed'>();
    useEffect(() => void load().then(setLoaded, () => setLoaded('failed')), []);
    if (loaded !== 'failed') return loaded ? <loaded.default {...props} /> : null;
    return <Callout tone="error" title="This part of the page could not be downloaded" lines={[]} />;
  };
}
