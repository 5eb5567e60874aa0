import { Compass, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { useRouteError } from 'react-router';
import { Button, LinkButton } from '../ui/button.js';
import { Page } from '../ui/page.js';
import { Empty } from '../ui/states.js';

export function NoSuchPage(): ReactNode {
  return (
    <Page title="No such page">
      <Empty
        icon={Compass}
        title="Nothing is at this address"
        action={<LinkButton to="/">Go home</LinkButton>}
      />
    </Page>
  );
}

/** Most often the server was upgraded, and this page's scripts are gone. */
export function Crash(): ReactNode {
  const error = useRouteError();
  const reload = <Button onClick={() => location.reload()}>Reload</Button>;
  return (
    <Page title="This page could not be shown">
      <Empty icon={TriangleAlert} title="Reloading usually helps" action={reload}>
        {error instanceof Error ? error.message : undefined}
      </Empty>
    </Page>
  );
}
