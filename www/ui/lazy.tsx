import type { ComponentType, FunctionComponent } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { Callout } from './Callout';

/** A component whose code is downloaded when it is first shown. If that fails, it shows an error instead. */
export function lazy<Props extends object>(
  load: () => Promise<{ default: ComponentType<Props> }>,
): FunctionComponent<Props> {
  let loaded: { default: ComponentType<Props> } | undefined;
  return function Lazy(props) {
    const [module, setModule] = useState<typeof loaded | 'failed'>(loaded);
    useEffect(() => {
      load().then(
        (result) => {
          loaded = result;
          setModule(result);
        },
        () => setModule('failed'),
      );
    }, []);
    if (module !== 'failed') return module ? <module.default {...props} /> : null;
    return <Callout tone="error" title="This part of the page could not be downloaded" lines={[]} />;
  };
}
