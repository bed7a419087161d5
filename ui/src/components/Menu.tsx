import "./components.css";

import { Content, Item, Portal, Root, Separator, Trigger } from "@radix-ui/react-dropdown-menu";
import type { LucideIcon } from "lucide-react";
import { Fragment, type ReactElement } from "react";

import { Text } from "./Text";

export interface Action {
  label: string;
  icon: LucideIcon;
  run: () => void;
}

interface Props {
  groups: Action[][];
  /** The button that opens it. */
  children: ReactElement;
  /** With this, it starts open. */
  onClosed?: () => void;
}

export function Menu({ groups, children, onClosed }: Props): ReactElement {
  // An action may have put the focus in a field, where it should stay.
  const settleFocus = (event: Event): void => {
    if (onClosed ?? document.activeElement?.matches("input, textarea")) event.preventDefault();
    onClosed?.();
  };
  return (
    <Root defaultOpen={!!onClosed} modal={false}>
      <Trigger asChild>{children}</Trigger>
      <Portal>
        <Content
          className="popup"
          align="start"
          sideOffset={4}
          collisionPadding={8}
          onEscapeKeyDown={(event) => event.stopPropagation()}
          onCloseAutoFocus={settleFocus}
        >
          {groups
            .filter((group) => group.length > 0)
            .map((group, index) => (
              <Fragment key={index}>
                {index > 0 && <Separator />}
                {group.map(({ label, icon: Icon, run }) => (
                  <Item key={label} className="row" onSelect={run}>
                    <Icon />
                    <span className="clip">
                      <Text>{label}</Text>
                    </span>
                  </Item>
                ))}
              </Fragment>
            ))}
        </Content>
      </Portal>
    </Root>
  );
}
