import { useState, type ReactNode } from 'react';
import { useParams } from 'react-router';
import type { Waiver, WaiverStep } from '#contract/waivers.js';
import { useOffers } from '../../data/caller.js';
import { optional } from '../../data/form.js';
import { useApi } from '../../data/hooks.js';
import { yamlOf } from '../../diff/lines.js';
import { Reveal } from '../../diff/reveal.js';
import { ActionDialog } from '../../ui/action-dialog.js';
import { Status } from '../../ui/badge.js';
import { Button } from '../../ui/button.js';
import { TextArea } from '../../ui/fields.js';
import { openDialog } from '../../ui/opened-dialog.js';
import { Card, Facts, Page, type Crumb } from '../../ui/page.js';
import { Notice } from '../../ui/problem.js';
import { LoadedPage } from '../../ui/states.js';
import { Breakable, capitalized, PackageLink, RevisionRef, Time } from '../../ui/text.js';
import { WAIVER_POLLING, WaiverPackage } from './table.js';

const CRUMBS: Crumb[] = [['Waivers', '/waivers']];
const RETURNS = 'If the package holds the value, Stemma proposes the locked one again.';

const EFFECTS: Record<WaiverStep, string> = {
  grant: 'The package may then hold this value until the waiver expires. Its copies may not.',
  deny: 'The field stays locked.',
  revoke: `It ends now. ${RETURNS}`,
  withdraw: `It ends now. ${RETURNS}`,
};

function StepDialog({ id, step }: { id: string; step: WaiverStep }): ReactNode {
  const [comment, setComment] = useState('');
  const isRefusal = step === 'deny' || step === 'revoke';
  return (
    <ActionDialog
      title={`${capitalized(step)} this waiver?`}
      description={EFFECTS[step]}
      submit={capitalized(step)}
      danger={step !== 'grant'}
      operation={`${step}Waiver`}
      input={() => ({ id, comment: optional(comment) })}
    >
      <TextArea
        label={isRefusal ? 'Reason' : 'Comment'}
        name="comment"
        required={isRefusal}
        value={comment}
        onChange={setComment}
      />
    </ActionDialog>
  );
}

function Value({ value }: { value: unknown }): ReactNode {
  return value === undefined ? 'Absent' : <pre tabIndex={0}>{yamlOf(value)}</pre>;
}

function Note({ by, at, comment }: NonNullable<Waiver['granted']>): ReactNode {
  return (
    <>
      <Time at={at} />, by {by}
      {comment && <p className="prose">{comment}</p>}
    </>
  );
}

function WaiverPage({ waiver, reveal }: { waiver: Waiver; reveal: ReactNode }): ReactNode {
  const { id, state, blueprint, rule, granted, ended, returnFailure, actions } = waiver;
  const isViewer = useOffers('getPackage', waiver.package);
  const steps = actions.map((step) => (
    <Button
      key={step}
      kind={step === 'grant' ? 'primary' : 'plain'}
      onClick={() => openDialog(<StepDialog id={id} step={step} />)}
    >
      {capitalized(step)}
    </Button>
  ));
  return (
    <Page
      title={`Waiver for ${waiver.package}`}
      crumbs={CRUMBS}
      badges={<Status state={state} />}
      actions={steps}
    >
      {returnFailure && (
        <Notice tone="danger" title="Stemma could not propose the locked value again">
          {returnFailure}
        </Notice>
      )}
      <div className="halves">
        <Card title="What it allows" actions={isViewer && reveal}>
          <Facts
            facts={{
              Package: <WaiverPackage to={waiver.package} />,
              Resource: <Breakable text={`${waiver.resource} in ${waiver.file}`} />,
              Field: <Breakable text={waiver.path} />,
              'Locked value': <Value value={waiver.lockedValue} />,
              'Waived value': <Value value={waiver.value} />,
              Rule: (
                <>
                  {blueprint ? <PackageLink to={blueprint} /> : 'An upstream'} locks{' '}
                  <Breakable text={rule.path} />
                  {rule.reason && <p className="hint">{rule.reason}</p>}
                </>
              ),
            }}
          />
        </Card>
        <Card title="History">
          <Facts
            facts={{
              Asked: (
                <Note by={waiver.requestedBy} at={waiver.requestedAt} comment={waiver.reason} />
              ),
              Granted: granted && <Note {...granted} />,
              [ended ? state : state === 'Expired' ? 'Expired' : 'Expires']: ended ? (
                <Note {...ended} />
              ) : (
                new Date(waiver.expiresAt).toLocaleString()
              ),
              Return: waiver.return && <RevisionRef to={waiver.return} short />,
            }}
          />
        </Card>
      </div>
    </Page>
  );
}

export default function WaiverScreen(): ReactNode {
  const { id = '' } = useParams();
  const [reveal, setReveal] = useState(false);
  const query = useApi('getWaiver', { id, reveal }, { ...WAIVER_POLLING, keepPrevious: true });
  return (
    <LoadedPage query={query} title="Waiver" crumbs={CRUMBS}>
      {(waiver) => (
        <WaiverPage
          waiver={waiver}
          reveal={<Reveal of={waiver} value={reveal} onChange={setReveal} />}
        />
      )}
    </LoadedPage>
  );
}
