import "./components.css";

import { Content, Item, Portal, Root, Separator, Trigger } from "@radix-ui/react-dropdown-menu";
import { Fragment, type ReactElement } from "react";

import type { MenuProps } from "./Menu";
import { Text } from "./Text";

/** It starts open. */
export default function Dropdown({ groups, children, onClosed }: MenuProps): ReactElement {
  // An action may have put the focus in a field, where it should stay.
  const settleFocus = (event: Event): void => {
    if (onClosed ?? document.activeElement?.matches("input, textarea")) event.preventDefault();
    onClosed?.();
  };
  return (
    <Root defaultOpen modal={false}>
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
