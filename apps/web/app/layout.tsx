import {
  Check,
  ChevronsUpDown,
  Keyboard,
  KeyRound,
  LogOut,
  Menu as MenuIcon,
  Monitor,
  Moon,
  Sun,
  X,
} from 'lucide-react';
import { useCallback, useEffect, useMemo, useRef, useState, type ReactNode } from 'react';
import {
  Link,
  NavLink,
  Outlet,
  ScrollRestoration,
  useLocation,
  useNavigate,
  useNavigation,
} from 'react-router';
import { useCaller } from '../data/caller.js';
import { signOut } from '../data/session.js';
import { useStore } from '../data/store.js';
import logo from '../logo.svg';
import { Button } from '../ui/button.js';
import { Menu, MenuItem, MenuSeparator } from '../ui/menu.js';
import { OpenedDialog } from '../ui/opened-dialog.js';
import { Avatar } from '../ui/text.js';
import { Toasts } from '../ui/toast.js';
import { navigationFor } from './navigation.js';
import { ShortcutsDialog, useShortcuts } from './shortcuts.js';
import { chooseTheme, theme, THEMES } from './theme.js';

const THEME_ITEMS = {
  system: { label: "The system's theme", icon: Monitor },
  light: { label: 'Light theme', icon: Sun },
  dark: { label: 'Dark theme', icon: Moon },
};

function AccountMenu({ onHelp }: { onHelp: () => void }): ReactNode {
  const { name } = useCaller();
  const chosen = useStore(theme);
  const navigate = useNavigate();
  const trigger = (
    <button type="button" className="account" aria-label={`Account: ${name}`}>
      <Avatar name={name} />
      <span className="grow truncate">{name}</span>
      <ChevronsUpDown />
    </button>
  );
  return (
    <Menu trigger={trigger} align="start">
      {THEMES.map((each) => (
        <MenuItem key={each} icon={THEME_ITEMS[each].icon} onSelect={() => chooseTheme(each)}>
          <span className="grow">{THEME_ITEMS[each].label}</span>
          {each === chosen && <Check aria-label="chosen" />}
        </MenuItem>
      ))}
      <MenuSeparator />
      <MenuItem icon={KeyRound} onSelect={() => void navigate('/account/tokens')}>
        API tokens
      </MenuItem>
      <MenuItem icon={Keyboard} onSelect={onHelp}>
        Keyboard shortcuts
      </MenuItem>
      <MenuItem icon={LogOut} onSelect={signOut}>
        Sign out
      </MenuItem>
    </Menu>
  );
}

export function Layout({ banner }: { banner: ReactNode }): ReactNode {
  const caller = useCaller();
  const groups = useMemo(() => navigationFor(caller), [caller]);
  const destinations = useMemo(() => groups.flatMap((group) => group.destinations), [groups]);
  const [isHelpOpen, setHelpOpen] = useState(false);
  const showHelp = useCallback(() => setHelpOpen(true), []);
  useShortcuts(destinations, showHelp);

  const { pathname, key } = useLocation();
  // On a phone, the menu is open until the next navigation.
  const [openAt, setOpenAt] = useState<string>();
  const isOpen = openAt === key;
  const main = useRef<HTMLElement>(null);
  useEffect(() => {
    if (!main.current?.contains(document.activeElement))
      main.current?.focus({ preventScroll: true });
  }, [pathname]);

  return (
    <div className="layout" data-loading={useNavigation().state === 'loading' || undefined}>
      <header className="sidebar" data-open={isOpen || undefined}>
        <button type="button" className="button skip" onClick={() => main.current?.focus()}>
          Skip to the content
        </button>
        <div className="brand">
          <Link to="/">
            <img src={logo} alt="" width={24} height={24} />
            Stemma
          </Link>
          <Button
            kind="quiet"
            icon={isOpen ? X : MenuIcon}
            aria-label="Menu"
            aria-expanded={isOpen}
            onClick={() => setOpenAt(isOpen ? undefined : key)}
          />
        </div>
        <nav aria-label="Main">
          {groups.map(({ heading, destinations }) => (
            <div key={heading ?? ''}>
              {heading && <p>{heading}</p>}
              {destinations.map(({ label, to, icon: Icon }) => (
                <NavLink key={to} to={to}>
                  <Icon />
                  {label}
                </NavLink>
              ))}
            </div>
          ))}
        </nav>
        <AccountMenu onHelp={showHelp} />
      </header>
      <main ref={main} tabIndex={-1}>
        {banner && <div className="banner">{banner}</div>}
        <Outlet />
      </main>
      {isHelpOpen && (
        <ShortcutsDialog destinations={destinations} onClose={() => setHelpOpen(false)} />
      )}
      <OpenedDialog />
      <Toasts />
      <ScrollRestoration />
    </div>
  );
}
