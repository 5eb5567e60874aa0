import { CircleAlert, CircleCheck, Info, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { ProblemError } from '#client/client.js';
import type { Finding } from '#contract/common.js';
import { Button } from './button.js';
import { Card } from './page.js';
import { capitalized } from './text.js';

const ICONS = { info: Info, success: CircleCheck, warning: TriangleAlert, danger: CircleAlert };

interface NoticeProps {
  readonly tone?: keyof typeof ICONS;
  readonly title: ReactNode;
  readonly action?: ReactNode;
  readonly children?: ReactNode;
}

export function Notice({ tone = 'info', title, action, children }: NoticeProps): ReactNode {
  const Icon = ICONS[tone];
  return (
    <div className="notice" data-tone={tone} role={tone === 'danger' ? 'alert' : 'status'}>
      <Icon />
      <div className="grow stack tight">
        <strong>{title}</strong>
        {children}
      </div>
      {action && <div className="row">{action}</div>}
    </div>
  );
}

interface FindingsProps {
  readonly findings: readonly Finding[];
  /** Makes the place of a finding that has a file a button. */
  readonly onOpen?: (finding: Finding) => void;
}

export function Findings({ findings, onOpen }: FindingsProps): ReactNode {
  if (findings.length === 0) return null;
  return (
    <ul className="findings">
      {findings.map((finding, index) => {
        const { severity, message, file, line, resource, path } = finding;
        const tone = severity === 'error' ? 'danger' : severity;
        const Icon = ICONS[tone];
        const place = [file && line ? `${file}:${line}` : file, resource, path, finding.function]
          .filter(Boolean)
          .join(' · ');
        return (
          <li key={index} data-tone={tone}>
            <Icon role="img" aria-hidden={false} aria-label={severity} />
            <div>
              <p>{message}</p>
              {onOpen && file ? (
                <button type="button" className="place link" onClick={() => onOpen(finding)}>
                  {place}
                </button>
              ) : (
                place && <p className="place">{place}</p>
              )}
            </div>
          </li>
        );
      })}
    </ul>
  );
}

export function FindingsCard({
  title = 'Findings',
  ...list
}: FindingsProps & { title?: string }): ReactNode {
  if (list.findings.length === 0) return null;
  return (
    <Card title={title}>
      <Findings {...list} />
    </Card>
  );
}

interface ProblemProps extends Pick<FindingsProps, 'onOpen'> {
  readonly error: Error | null | undefined;
  /** It stands above the server's sentence. */
  readonly title?: string;
  readonly onRetry?: () => unknown;
}

/** A refusal or a failure, in the server's words. Nothing, if there is none. */
export function Problem({ error, title, onRetry, onOpen }: ProblemProps): ReactNode {
  if (!error) return null;
  const sentence = capitalized(error.message);
  const isTold = ({ message, file, resource, path }: Finding): boolean =>
    [message, file, resource, path].every((part) => error.message.includes(part ?? ''));
  // A finding that the sentence tells in full is repeated only where it leads somewhere.
  const results = (error instanceof ProblemError ? error.results : []).filter(
    (finding) => !isTold(finding) || (onOpen && finding.file),
  );
  const retry = onRetry && (
    <Button size="small" onClick={() => void onRetry()}>
      Try again
    </Button>
  );
  return (
    <Notice tone="danger" title={title ?? sentence} action={retry}>
      {title && <p>{sentence}</p>}
      <Findings findings={results} onOpen={onOpen} />
    </Notice>
  );
}
