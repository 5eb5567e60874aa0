import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Comment } from '#contract/reviews.js';
import { useAction } from '../../data/hooks.js';
import { useKept } from '../../data/kept.js';
import { Badge } from '../../ui/badge.js';
import { Button } from '../../ui/button.js';
import { Form, TextArea } from '../../ui/fields.js';
import { Avatar, sentence, Time } from '../../ui/text.js';
import { filesAddress } from './addresses.js';
import { useViewing } from './viewing.js';

export function CommentBody({
  comment,
  placed,
}: {
  comment: Comment;
  placed?: boolean;
}): ReactNode {
  const { by, at, text, step, file, line, outdated } = comment;
  const { id } = useViewing().revision;
  return (
    <div className="comment">
      <Avatar name={by} />
      <div className="grow">
        <div className="row">
          <strong>{by}</strong>
          {step && (
            <Badge tone={step === 'reject' ? 'danger' : step === 'approve' ? 'success' : 'neutral'}>
              {sentence(step)}
            </Badge>
          )}
          <span className="hint">
            <Time at={at} />
          </span>
          {file && !placed && (
            <Link className="place link" to={filesAddress(id, { file, line: line ?? undefined })}>
              {line ? `${file}:${line}` : file}
            </Link>
          )}
          {outdated && <Badge title="The content has changed since">Outdated</Badge>}
        </div>
        <p className="prose">{text}</p>
      </div>
    </div>
  );
}

interface FormProps {
  readonly at?: { readonly file: string; readonly line: number };
  readonly onClose?: () => void;
}

export function CommentForm({ at, onClose }: FormProps): ReactNode {
  const { revision, diff } = useViewing();
  const [text = '', setText] = useKept<string>(`comment.${revision.id}.${at?.file}:${at?.line}`);
  const close = (): void => {
    setText(undefined);
    onClose?.();
  };
  const add = useAction('addComment', close);
  // A line's number means something only in the content that was shown.
  const place = at && { ...at, digest: diff.data?.digest };
  return (
    <Form error={add.error} onSubmit={() => add.mutate({ id: revision.id, text, ...place })}>
      <TextArea
        label={at ? `Your comment on line ${at.line}` : 'Your comment'}
        name="text"
        rows={2}
        required
        autoFocus={!!at}
        value={text}
        onChange={setText}
      />
      <div className="row end">
        {onClose && <Button onClick={close}>Cancel</Button>}
        <Button type="submit" busy={add.isPending}>
          {at ? 'Add to the line' : 'Comment'}
        </Button>
      </div>
    </Form>
  );
}
