import type { ReactNode } from 'react';
import type { ResourceCriteria } from '#contract/search.js';
import { yamlOf } from '../../diff/lines.js';
import { Button } from '../../ui/button.js';
import { Notice } from '../../ui/problem.js';

export function Step(props: { title: string; about: string; children: ReactNode }): ReactNode {
  return (
    <section className="form-step">
      <div>
        <h2>{props.title}</h2>
        <p className="muted">{props.about}</p>
      </div>
      <div className="card padded stack">{props.children}</div>
    </section>
  );
}

export function Searched(props: {
  value: ResourceCriteria | undefined;
  onChange: (value: undefined) => void;
}): ReactNode {
  const drop = (
    <Button size="small" onClick={() => props.onChange(undefined)}>
      Drop the search
    </Button>
  );
  return (
    props.value && (
      <Notice title="Every hit of this search" action={drop}>
        <pre>{yamlOf(props.value)}</pre>
        <p>
          A field that you set, an image that you move, or a function that you run reaches no other
          resource.
        </p>
      </Notice>
    )
  );
}
