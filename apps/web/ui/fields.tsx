import { Search, X, type LucideIcon } from 'lucide-react';
import {
  createContext,
  use,
  useEffect,
  useEffectEvent,
  useId,
  useLayoutEffect,
  useRef,
  useState,
  type ComponentProps,
  type ReactNode,
} from 'react';
import { isProblem } from '#contract/errors.js';
import { Button } from './button.js';
import { Problem } from './problem.js';
import { capitalized } from './text.js';

const FormError = createContext<Error | null | undefined>(undefined);

interface FormProps {
  readonly onSubmit: () => void;
  /** Each field whose `name` the error points at shows its fault, and the rest shows above them. */
  readonly error?: Error | null;
  readonly children: ReactNode;
}

export function Form({ onSubmit, error, children }: FormProps): ReactNode {
  const form = useRef<HTMLFormElement>(null);
  const [isTold, setTold] = useState(false);
  // Above the fields, their own faults would stand a second time, under the API's names for them.
  useLayoutEffect(() => {
    const told = form.current?.querySelectorAll('[data-told]').length;
    setTold(isProblem(error, 'INVALID_INPUT') && !!told && told === error.results.length);
  }, [error]);
  // In a long form, the refusal may be out of sight.
  useEffect(() => {
    if (!error) return;
    form.current?.querySelector('[role=alert]')?.scrollIntoView({ block: 'nearest' });
    form.current?.querySelector<HTMLElement>('[aria-invalid=true]')?.focus();
  }, [error]);
  return (
    <form
      ref={form}
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        // React passes it on through a dialog's portal, to any form behind it.
        event.stopPropagation();
        onSubmit();
      }}
    >
      {!isTold && <Problem error={error} />}
      <FormError value={error}>{children}</FormError>
    </form>
  );
}

interface Labelled {
  readonly label: string;
  /** The field's path in the operation's input, such as `approval.count`. */
  readonly name?: string;
  readonly hint?: ReactNode;
  readonly error?: string;
}

type Wiring = Pick<ComponentProps<'input'>, 'id' | 'aria-describedby' | 'aria-invalid'>;

/** A label, a hint and an error around any control. */
export function Field(props: Labelled & { children: (wiring: Wiring) => ReactNode }): ReactNode {
  const { label, name, hint, children } = props;
  const id = useId();
  const refusal = use(FormError);
  const faults = name && isProblem(refusal, 'INVALID_INPUT') ? refusal.results : [];
  const fault = faults.find(({ path }) => `${path}.`.startsWith(`${name}.`));
  const error = props.error ?? fault?.message;
  const isTold = props.error === undefined && fault !== undefined && fault.path === name;
  const note = error ? capitalized(error) : hint;
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children({
        id,
        'aria-describedby': note ? `${id}-note` : undefined,
        'aria-invalid': !!error,
      })}
      {note && (
        <p
          id={`${id}-note`}
          className={error ? 'fault' : 'hint'}
          {...(isTold && { role: 'alert', 'data-told': true })}
        >
          {note}
        </p>
      )}
    </div>
  );
}

type Control<Tag extends 'input' | 'textarea' | 'select', Value = string> = Labelled &
  Omit<ComponentProps<Tag>, 'value' | 'onChange'> & {
    readonly value: Value;
    readonly onChange: (value: Value) => void;
  };

const VERBATIM = { autoComplete: 'off', autoCapitalize: 'off', spellCheck: false };

export function TextField(
  props: Control<'input'> & { suggestions?: readonly string[] },
): ReactNode {
  const { label, name, hint, error, onChange, suggestions, ...rest } = props;
  const list = useId();
  return (
    <Field {...{ label, name, hint, error }}>
      {(wiring) => (
        <>
          <input
            {...VERBATIM}
            {...wiring}
            {...rest}
            list={suggestions && list}
            onChange={({ target }) => onChange(target.value)}
          />
          {suggestions && (
            <datalist id={list}>
              {suggestions.map((each) => (
                <option key={each} value={each} />
              ))}
            </datalist>
          )}
        </>
      )}
    </Field>
  );
}

/** `code` is for YAML and expressions. */
export function TextArea(props: Control<'textarea'> & { code?: boolean }): ReactNode {
  const { label, name, hint, error, onChange, code, ...rest } = props;
  const look = code && { ...VERBATIM, className: 'mono' };
  return (
    <Field {...{ label, name, hint, error }}>
      {(wiring) => (
        <textarea
          rows={3}
          {...look}
          {...wiring}
          {...rest}
          onChange={({ target }) => onChange(target.value)}
        />
      )}
    </Field>
  );
}

export type Option = string | readonly [value: string, text: string];

function Options({ options }: { options: readonly Option[] }): ReactNode {
  return options.map((option) => {
    const [value, text] = typeof option === 'string' ? [option, option] : option;
    return (
      <option key={value} value={value}>
        {text}
      </option>
    );
  });
}

export function SelectField<Value extends string>(
  props: Control<'select', Value> & { options: readonly Option[] },
): ReactNode {
  const { label, name, hint, error, onChange, options, ...rest } = props;
  return (
    <Field {...{ label, name, hint, error }}>
      {(wiring) => (
        <select {...wiring} {...rest} onChange={({ target }) => onChange(target.value as Value)}>
          <Options options={options} />
        </select>
      )}
    </Field>
  );
}

export function Checkbox(props: Omit<Control<'input', boolean>, 'error'>): ReactNode {
  const { label, hint, value, onChange, ...rest } = props;
  return (
    <label className="checkbox">
      <input
        type="checkbox"
        {...rest}
        checked={value}
        onChange={({ target }) => onChange(target.checked)}
      />
      <span>
        {label}
        {hint && <span className="hint">{hint}</span>}
      </span>
    </label>
  );
}

interface FilterProps {
  /** The label is read out, and shown while the filter is empty. */
  readonly label: string;
  readonly value: string | undefined;
  readonly onChange: (value: string) => void;
}

const TYPING_PAUSE_MS = 250;

/** The props of an input that tells of a change once typing pauses. */
function useTyping({ value = '', onChange }: FilterProps): {
  value: string;
  onChange: (typed: string) => void;
} {
  const [typed, setTyped] = useState(value);
  const [seen, setSeen] = useState(value);
  const [told, setTold] = useState(value);
  if (value !== seen) {
    setSeen(value);
    setTold(value);
    // Our own change comes back late, when more may have been typed.
    if (value !== told) setTyped(value);
  }
  const tell = useEffectEvent(() => {
    if (typed.trim() === told) return;
    setTold(typed.trim());
    onChange(typed.trim());
  });
  useEffect(() => {
    const timer = setTimeout(tell, TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  return { value: typed, onChange: setTyped };
}

/** This suits a form of many filters, where each label must stay in sight. */
export function FieldFilter(props: FilterProps & { example: string }): ReactNode {
  return (
    <TextField
      type="search"
      label={props.label}
      placeholder={props.example}
      {...useTyping(props)}
    />
  );
}

export function SearchFilter(props: FilterProps & { icon?: LucideIcon }): ReactNode {
  const { label, icon: Icon = Search } = props;
  const { value, onChange } = useTyping(props);
  return (
    <span className="search">
      <Icon />
      <input
        {...VERBATIM}
        type="search"
        aria-label={label}
        placeholder={label}
        value={value}
        onChange={({ target }) => onChange(target.value)}
      />
    </span>
  );
}

/** A filter that a link brought, and that has no field of its own. */
export function LinkedFilter({ label, value, onChange }: FilterProps): ReactNode {
  return (
    value && (
      <Button icon={X} title="Remove this filter" onClick={() => onChange('')}>
        <span className="truncate">
          {label}: {value}
        </span>
      </Button>
    )
  );
}

/** `label` is also the choice that filters nothing: "All repositories". */
export function SelectFilter(props: FilterProps & { options: readonly Option[] }): ReactNode {
  const { label, value = '', onChange, options } = props;
  const isListed = !value || options.some((option) => [option].flat()[0] === value);
  return (
    <select aria-label={label} value={value} onChange={({ target }) => onChange(target.value)}>
      <Options options={[['', label], ...(isListed ? [] : [value]), ...options]} />
    </select>
  );
}
