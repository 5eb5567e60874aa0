import { LoaderCircle, type LucideIcon } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';
import { Link, type LinkProps } from 'react-router';

interface Look {
  readonly kind?: 'plain' | 'primary' | 'danger' | 'quiet';
  readonly size?: 'small';
  /** An icon with no text beside it needs an `aria-label`. */
  readonly icon?: LucideIcon;
}

function classOf({ kind = 'plain', size }: Look, children: ReactNode): string {
  return ['button', kind, size, !children && 'icon-only'].filter(Boolean).join(' ');
}

type ButtonProps = Look &
  ComponentProps<'button'> & {
    readonly busy?: boolean;
    /** Each of several quick clicks counts. */
    readonly repeats?: boolean;
  };

/**
 * A busy button ignores clicks, but keeps the focus. The second half of a double click is ignored
 * too, since it may come after the task has ended, or land on a button that has just appeared.
 */
export function Button({
  kind,
  size,
  icon: Icon,
  busy,
  repeats,
  children,
  onClick,
  ...rest
}: ButtonProps): ReactNode {
  return (
    <button
      type="button"
      className={classOf({ kind, size }, children)}
      title={rest['aria-label']}
      aria-disabled={busy || undefined}
      onClick={(event) => {
        const isRepeat = !repeats && event.detail > 1;
        if (busy || isRepeat) event.preventDefault();
        else onClick?.(event);
      }}
      {...rest}
    >
      {busy ? <LoaderCircle className="spin" /> : Icon && <Icon />}
      {children}
    </button>
  );
}

interface TaskProps<Input> {
  /** It comes from `useAction` or `useTask`. */
  readonly task: { readonly isPending: boolean; readonly mutate: (input: Input) => void };
  readonly input: NoInfer<Input>;
}

/** The button starts a task, and is busy until that ends. */
export function TaskButton<Input>(props: ButtonProps & TaskProps<Input>): ReactNode {
  const { task, input, ...button } = props;
  return <Button {...button} busy={task.isPending} onClick={() => task.mutate(input)} />;
}

export function LinkButton({
  kind,
  size,
  icon: Icon,
  children,
  ...rest
}: Look & LinkProps): ReactNode {
  return (
    <Link className={classOf({ kind, size }, children)} {...rest}>
      {Icon && <Icon />}
      {children}
    </Link>
  );
}

interface SegmentsProps<Value> {
  readonly label: string;
  readonly value: Value;
  readonly options: readonly (readonly [value: Value, text: ReactNode])[];
  readonly onChange: (value: Value) => void;
}

/** A choice among a few views or filters, all in sight. */
export function Segments<Value extends string | undefined>(props: SegmentsProps<Value>): ReactNode {
  const { label, value, options, onChange } = props;
  return (
    <div className="segments" role="group" aria-label={label}>
      {options.map(([each, text]) => (
        <button
          key={each ?? ''}
          type="button"
          aria-pressed={each === value}
          onClick={() => onChange(each)}
        >
          {text}
        </button>
      ))}
    </div>
  );
}
