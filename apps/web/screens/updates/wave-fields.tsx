import { Plus, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { fieldsOf, type Fields } from '../../data/form.js';
import { Button } from '../../ui/button.js';
import { SelectField, TextField } from '../../ui/fields.js';
import { GateFields } from './gate.js';
import { NEW_WAVE, type WaveForm } from './request.js';

const WAYS = [
  ['count', 'Count'],
  ['percent', 'Percent'],
  ['labelSelector', 'Labels'],
] as const;

function OneWave(
  props: Fields<WaveForm> & { name: string; index: number; onRemove: () => void },
): ReactNode {
  const { bind, values, name, index, onRemove } = props;
  const path = `${name}.${index}`;
  const title = `Wave ${index + 1}`;
  return (
    <div className="wave-rule stack" role="group" aria-label={title}>
      <div className="row">
        <strong className="grow">{title}</strong>
        <Button
          kind="quiet"
          size="small"
          icon={Trash2}
          aria-label={`Remove wave ${index + 1}`}
          onClick={onRemove}
        />
      </div>
      <div className="columns narrow">
        <TextField label="Name" {...bind('name', `${path}.name`)} />
        <SelectField label="Takes packages by" options={WAYS} {...bind('by')} />
        <TextField
          label={WAYS.find(([way]) => way === values.by)?.[1] ?? ''}
          required
          {...(values.by !== 'labelSelector' && { type: 'number', step: 'any' })}
          {...bind('takes', `${path}.${values.by}`)}
        />
      </div>
      <GateFields bind={bind} path={`${path}.gate`} />
    </div>
  );
}

interface Props {
  readonly name: string;
  readonly value: WaveForm[];
  readonly onChange: (waves: WaveForm[]) => void;
}

export function WaveFields({ name, value: waves, onChange }: Props): ReactNode {
  return (
    <>
      {waves.map((wave, index) => (
        <OneWave
          key={index}
          name={name}
          index={index}
          {...fieldsOf(wave, (changed) => onChange(waves.with(index, changed)))}
          onRemove={() => onChange(waves.toSpliced(index, 1))}
        />
      ))}
      <div className="row">
        <Button icon={Plus} onClick={() => onChange([...waves, NEW_WAVE])}>
          Add a wave
        </Button>
        <span className="hint">
          {waves.length > 0 ? 'The rest form a last wave.' : 'With none, all go at once.'}
        </span>
      </div>
    </>
  );
}
