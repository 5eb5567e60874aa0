import { ChevronLeft, ChevronRight, ChevronsLeft } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Paged, Paging } from '../data/paging.js';
import { Button } from './button.js';
import { Card } from './page.js';
import { Loaded } from './states.js';

export interface Column<Row> {
  readonly header: string;
  readonly cell: (row: Row) => ReactNode;
  /** A phone leaves the column out. */
  readonly secondary?: boolean;
  readonly align?: 'end';
  /** Only a screen reader gets the header, as suits a column of buttons. */
  readonly unlabelled?: boolean;
}

export function actionsColumn<Row>(cell: (row: Row) => ReactNode): Column<Row> {
  return { header: 'Actions', unlabelled: true, align: 'end', cell };
}

interface TableProps<Row> {
  readonly label: string;
  readonly columns: readonly Column<Row>[];
  readonly rowKey: (row: Row) => string;
  /** A phone puts a row's cells below each other, since several of them are long. */
  readonly stacks?: boolean;
}

export function Table<Row>({
  label,
  columns,
  rowKey,
  stacks,
  rows,
}: TableProps<Row> & { rows: readonly Row[] }): ReactNode {
  const classOf = ({ secondary, align }: Column<Row>): string | undefined =>
    [secondary && 'secondary', align].filter(Boolean).join(' ') || undefined;
  return (
    <div className="table" data-stacks={stacks} tabIndex={0} role="group" aria-label={label}>
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column.header} scope="col" className={classOf(column)}>
                <span className={column.unlabelled ? 'unseen' : undefined}>{column.header}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={rowKey(row)} data-row>
              {columns.map((column) => (
                <td
                  key={column.header}
                  className={classOf(column)}
                  data-header={column.unlabelled ? undefined : column.header}
                >
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** A list that fits on one page has no pager. */
export function Pager({ paging: { first, previous, next } }: { paging: Paging }): ReactNode {
  if (!first && !next) return null;
  return (
    <div className="pager">
      <Button size="small" kind="quiet" icon={ChevronsLeft} disabled={!first} onClick={first}>
        First
      </Button>
      <Button size="small" icon={ChevronLeft} repeats disabled={!previous} onClick={previous}>
        Previous
      </Button>
      <Button size="small" repeats disabled={!next} onClick={next}>
        Next <ChevronRight />
      </Button>
    </div>
  );
}

interface PagedProps<Row> {
  readonly page: Paged<{ readonly items: readonly Row[] }>;
  readonly empty: ReactNode;
}

/** A page of `usePage` with its loading, empty and error states, and its pager. */
export function PagedList<Row>(
  props: PagedProps<Row> & { children: (rows: readonly Row[]) => ReactNode },
): ReactNode {
  const { page, empty, children } = props;
  return (
    <div aria-busy={page.query.isPlaceholderData || undefined}>
      <Loaded query={page.query}>
        {({ items }) => (items.length > 0 ? children(items) : empty)}
      </Loaded>
      <Pager paging={page.paging} />
    </div>
  );
}

/** The table brings its own card. */
export function PagedTable<Row>(
  props: PagedProps<Row> & TableProps<Row> & { title?: string },
): ReactNode {
  const { title, page, empty, ...table } = props;
  return (
    <Card title={title} flush>
      <PagedList page={page} empty={empty}>
        {(rows) => <Table {...table} rows={rows} />}
      </PagedList>
    </Card>
  );
}
