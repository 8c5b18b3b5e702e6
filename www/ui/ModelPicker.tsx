interface Props {
  label: string;
  models: readonly string[];
  chosen: string;
  onChoose(model: string): void;
}

const folderOf = (path: string): string => path.slice(0, path.lastIndexOf('/') + 1);

/** The models inside a container, under the folders and bundles that hold them. */
export function ModelPicker({ label, models, chosen, onChoose }: Props) {
  const folders = Map.groupBy(models, folderOf);
  const option = (path: string) => (
    <option key={path} value={path}>
      {path.slice(folderOf(path).length)}
    </option>
  );
  return (
    <label class="field model-picker" title={`${chosen}, one of ${models.length} models in this file`}>
      <span aria-hidden="true">/</span>
      <select
        aria-label={label}
        value={chosen}
        onChange={({ currentTarget }) => onChoose(currentTarget.value)}
      >
        {[...folders].map(([folder, paths]) =>
          folder ? (
            <optgroup key={folder} label={folder}>
              {paths.map(option)}
            </optgroup>
          ) : (
            paths.map(option)
          ),
        )}
      </select>
    </label>
  );
}
