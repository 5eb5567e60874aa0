import type { ReactNode } from 'react';
import { Strategy } from '#contract/conflicts.js';
import type { Fields } from '../../data/form.js';
import { useApi } from '../../data/hooks.js';
import { Segments } from '../../ui/button.js';
import { Checkbox, SelectField, TextArea, TextField } from '../../ui/fields.js';
import type { UpdateForm } from './request.js';

type Props = Fields<UpdateForm>;

function Rebase({ bind }: Props): ReactNode {
  return (
    <>
      <TextField
        label="Onto"
        placeholder="blueprints/webapp@v2"
        hint="By default, the latest revision of each package's upstream."
        {...bind('to', 'operation.rebase.to')}
      />
      <div className="columns">
        <SelectField
          label="In a conflict"
          options={[
            ['local', 'Hold the local value until it is resolved'],
            ['upstream', "Take the upstream's value"],
            ['fail', 'Fail the package'],
          ]}
          {...bind('onConflict')}
        />
        <SelectField
          label="Strategy"
          options={[['', "As each package's Kptfile says"], ...Strategy.options]}
          {...bind('strategy')}
        />
      </div>
      <Checkbox
        label="Cascade"
        hint="Go on to their downstreams, as each level is published."
        {...bind('cascade')}
      />
    </>
  );
}

function Carry({ bind }: Props): ReactNode {
  return (
    <>
      <div className="columns">
        <TextField
          label="Revision with the change"
          required
          placeholder="sites/dev@v5"
          {...bind('carryTo', 'operation.carry.to')}
        />
        <TextField
          label="Starting from"
          placeholder="sites/dev@v3"
          hint="By default, the revision before it."
          {...bind('carryFrom', 'operation.carry.from')}
        />
      </div>
      <SelectField
        label="In a conflict"
        options={[
          ['local', "Hold the package's own value until it is resolved"],
          ['upstream', "Take the source's value"],
          ['fail', 'Fail the package'],
        ]}
        {...bind('onConflict')}
      />
    </>
  );
}

function SetField({ bind, values }: Props): ReactNode {
  const select = 'operation.set.select';
  return (
    <>
      <div className="columns narrow">
        <TextField label="Kind" placeholder="Deployment" {...bind('kind', select)} />
        <TextField label="Resource name" {...bind('name')} />
        <TextField label="Namespace" {...bind('namespace')} />
        <TextField label="Resource labels" placeholder="app=web" {...bind('labels')} />
      </div>
      <TextField
        label="Field"
        required
        className="mono"
        placeholder="spec.template.spec.containers[name=web].image"
        {...bind('path', 'operation.set.path')}
      />
      {!values.remove && (
        <TextArea
          label="Value"
          code
          required
          rows={2}
          hint='As YAML: 3 is a number, and "3" is a string.'
          {...bind('value', 'operation.set.value')}
        />
      )}
      <Checkbox label="Remove the field" {...bind('remove')} />
    </>
  );
}

function RunFunction({ bind, values }: Props): ReactNode {
  const functions = useApi('listFunctions', {}).data?.functions ?? [];
  const images = functions.filter(({ field, name }) => field === 'image' && name !== '*');
  const { configAs } = values;
  return (
    <>
      <div className="columns">
        <TextField
          label="Function"
          required
          suggestions={images.map(({ name }) => name)}
          hint={images.find(({ name }) => name === values.image)?.summary}
          {...bind('image', 'operation.function.image')}
        />
        <SelectField
          label="Its config is"
          options={[
            ['configMap', 'Keys and values'],
            ['config', 'A whole resource'],
            ['configPath', 'A file of each package'],
          ]}
          {...bind('configAs')}
        />
      </div>
      <TextArea
        label="Config"
        code
        hint={configAs === 'configPath' ? "The file's path." : 'As YAML.'}
        {...bind('config', `operation.function.${configAs}`)}
      />
      <div className="columns">
        <TextArea
          label="Only these resources"
          code
          rows={2}
          placeholder="- kind: Deployment"
          {...bind('selectors', 'operation.function.selectors')}
        />
        <TextArea
          label="Not these resources"
          code
          rows={2}
          {...bind('exclude', 'operation.function.exclude')}
        />
      </div>
    </>
  );
}

function MoveImage({ bind }: Props): ReactNode {
  return (
    <>
      <div className="columns">
        <TextField
          label="Image"
          required
          placeholder="nginx"
          hint="Its other spellings and its mirrors move too."
          {...bind('imageName', 'operation.image.name')}
        />
        <TextField
          label="New tag"
          placeholder="1.27.3"
          hint="Each use keeps its variant, and none moves backwards."
          {...bind('imageTag', 'operation.image')}
        />
      </div>
      <TextField
        label="Digest"
        className="mono"
        placeholder="sha256:…"
        hint="Without it, a use that moves loses its old digest."
        {...bind('imageDigest', 'operation.image.digest')}
      />
    </>
  );
}

function MoveFunction({ bind }: Props): ReactNode {
  return (
    <div className="columns">
      <TextField
        label="New image"
        required
        placeholder="set-labels:v0.2"
        {...bind('toImage', 'operation.functionImage.to')}
      />
      <TextField
        label="Old image"
        hint="By default, any version of the same function."
        {...bind('fromImage', 'operation.functionImage.from')}
      />
    </div>
  );
}

const VIEWS = {
  rebase: Rebase,
  carry: Carry,
  set: SetField,
  image: MoveImage,
  function: RunFunction,
  functionImage: MoveFunction,
};

export function OperationFields(fields: Props): ReactNode {
  const View = VIEWS[fields.values.operation];
  const options = [
    ['rebase', 'Rebase'],
    ['carry', 'Carry a change'],
    ['set', 'Set a field'],
    ['image', 'Move an image'],
    ['function', 'Run a function'],
    ['functionImage', 'Move a function'],
  ] as const;
  return (
    <>
      <div>
        <Segments label="Operation" options={options} {...fields.bind('operation')} />
      </div>
      <View {...fields} />
    </>
  );
}
