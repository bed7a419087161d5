import { useQuery } from "@tanstack/react-query";
import type { ReactElement } from "react";

import { Menu, type MenuProps } from "../components/Menu";
import { hubQuery } from "../hub/queries";
import type { CallDetail } from "../hub/types";
import { t } from "../language";
import { useActions } from "./useActions";

interface Props extends Omit<MenuProps, "groups"> {
  detail: CallDetail;
}

export function CallMenu({ detail, ...menu }: Props): ReactElement {
  return <Menu groups={useActions(detail)} {...menu} />;
}

export interface Place {
  id: number;
  left: number;
  top: number;
}

/** The same menu, open where a row was right-clicked. */
export function RowMenu({
  id,
  left,
  top,
  onClosed,
}: Place & { onClosed: () => void }): ReactElement | null {
  const { data: detail } = useQuery(hubQuery("GetCall", { id }));
  return detail ? (
    <CallMenu detail={detail} onClosed={onClosed}>
      <span aria-label={t("Actions")} style={{ position: "fixed", left, top }} />
    </CallMenu>
  ) : null;
}
