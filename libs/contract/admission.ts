/** The functions that run on a package without being in its Kptfile. */
import { z } from 'zod';
import { Json, selector, Strings, text } from './common.js';

const Selectors = z.array(z.object(selector).meta({ id: 'Selector' })).optional();
const SelectorsInput = z.array(z.strictObject(selector).meta({ id: 'SelectorInput' })).optional();

const call = {
  image: text(500).min(1).describe("The function's image"),
  configMap: Strings.optional().describe('Its config, as keys and values'),
  config: Json.optional().describe('Its config, as a whole resource'),
};
export const step = { ...call, selectors: Selectors, exclude: Selectors };
export const stepInput = { ...call, selectors: SelectorsInput, exclude: SelectorsInput };

const name = text(100)
  .min(1)
  .optional()
  .describe("Names it in results (default: the image's name)");
const Steps = z.array(z.object({ name, ...step }).meta({ id: 'AdmissionStep' }));
const StepsInput = z
  .array(z.strictObject({ name, ...stepInput }).meta({ id: 'AdmissionStepInput' }))
  .max(50)
  .optional();

export const AdmissionPolicy = z
  .object({ mutators: Steps, validators: Steps })
  .meta({ id: 'AdmissionPolicy' });
export type AdmissionPolicy = z.infer<typeof AdmissionPolicy>;

export const AdmissionPolicyInput = z
  .strictObject({
    mutators: StepsInput.describe('Steps that run last on each of its packages, and are hard'),
    validators: StepsInput.describe('Steps that each of its packages must pass'),
  })
  .meta({ id: 'AdmissionPolicyInput' });
export type AdmissionPolicyInput = z.infer<typeof AdmissionPolicyInput>;
