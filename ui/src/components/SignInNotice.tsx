import type { ReactElement } from "react";

import { rich } from "../language";
import { Notice } from "./Notice";

export function SignInNotice({ page }: { page: string }): ReactElement {
  return (
    <Notice>
      {rich("Go on in your browser. If none has opened, go to {page}", {
        page: <code>{page}</code>,
      })}
    </Notice>
  );
}
