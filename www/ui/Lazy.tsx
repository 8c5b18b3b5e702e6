import type { ComponentType } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { Callout } from './Callout';

export type Loader<Props> = () => Promise<{ default: ComponentType<Props> }>;

/** A part of the page that is downloaded when it is first shown. */
export function Lazy<Props extends object>({ load, props }: { load: Loader<Props>; props: Props }) {
  const [loaded, setLoaded] = useState<{ load: Loader<Props>; View: ComponentType<Props> | null }>();
  useEffect(() => {
    let isWanted = true;
    load().then(
      (module) => isWanted && setLoaded({ load, View: module.default }),
      () => isWanted && setLoaded({ load, View: null }),
    );
    return () => {
      isWanted = false;
    };
  }, [load]);
  if (loaded?.load !== load) return null;
  if (loaded.View) return <loaded.View {...props} />;
  return <Callout tone="error" title="This part of the page could not be downloaded" lines={[]} />;
}
