import type { Format } from '../../lib';

export interface Sample {
  /** The build assembles `NAME.graph` into `samples/NAME.tflite`. */
  name: string;
  title: string;
  shows: string;
  target?: Format;
  device?: string;
}

export const SAMPLES: readonly Sample[] = [
  {
    name: 'classifier',
    title: 'Image classifier',
    shows: 'Biases and activations fold into the layers before them.',
  },
  {
    name: 'segmenter',
    title: 'Segmentation net',
    shows: 'Batch, height and width are symbols, and every shape follows.',
  },
  {
    name: 'style-transfer',
    title: 'Style transfer',
    shows: "Ten operators collapse into one of Circle's INSTANCE_NORM.",
    target: 'circle',
    device: 'one',
  },
  {
    name: 'keyword-spotter',
    title: 'Keyword spotter',
    shows: 'Fusions that look right but are not, each with its reason.',
  },
  {
    name: 'gestures',
    title: 'Gesture detector',
    shows: 'A microcontroller refuses it, until the steps make it fit.',
    device: 'micro',
  },
];
