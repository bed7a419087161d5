import type { LucideIcon } from "lucide-react";
import {
  cloneElement,
  type HTMLAttributes,
  lazy,
  type ReactElement,
  useDeferredValue,
  useState,
} from "react";

// A fifth of the script that the first view would need.
const Dropdown = lazy(() => import("./Dropdown"));

export interface Action {
  label: string;
  icon: LucideIcon;
  run: () => void;
}

export interface MenuProps {
  groups: Action[][];
  /** The button that opens it. */
  children: ReactElement<HTMLAttributes<HTMLElement>>;
  /** With this, it starts open. */
  onClosed?: () => void;
}

export function Menu(props: MenuProps): ReactElement {
  const [wasOpened, setOpened] = useState(!!props.onClosed);
  if (useDeferredValue(wasOpened, false)) return <Dropdown {...props} />;
  return cloneElement(props.children, { "aria-haspopup": "menu", onClick: () => setOpened(true) });
}
