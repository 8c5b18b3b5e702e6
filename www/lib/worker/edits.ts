// The user's edits, which stand on the timeline ahead of the passes.
import type { Edit, ModelInput, OpenModel } from '../../wasm/fuselens';

/** An edit, with the contents of the file that it names, if it names one. */
export interface EditRequest {
  edit: Edit;
  file?: Blob;
}

export function editMethods(model: OpenModel) {
  const nameOfInput = ({ subgraph, id }: ModelInput): string =>
    model.nameForEdit(subgraph, { tensor: id }, { step: 0, since: 0 });

  return {
    /** The name by which an edit refers to an input. */
    nameOfInput,

    /** Replaces all the edits, after which the steps must be found again. If one is refused, nothing changes. */
    setEdits(requests: readonly EditRequest[]) {
      return model.setEdits(
        requests.map(({ edit }) => edit),
        requests.flatMap(({ file }) => file ?? []),
      );
    },

    /** The steps of the edits, and the flags of `fuselens edit` that make them at the sizes that are tried. */
    edited() {
      const sizes = model.inputs().filter((input) => input.is_resized);
      const sizeFlags = sizes.flatMap((input) => [
        '--input',
        `${nameOfInput(input)}=${input.shape.replaceAll('×', ',')}`,
      ]);
      const steps = model.stepsFrom(0).filter((step) => step.edit !== undefined);
      return { steps, flags: [...model.editArguments(), ...sizeFlags] };
    },
  };
}
