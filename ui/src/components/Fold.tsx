import "./components.css";

import { ChevronRight } from "lucide-react";
import { type ReactElement, type ReactNode, useState } from "react";

interface Props {
  title: string;
  folded?: boolean;
  children: ReactNode;
}

export function Fold({ title, folded, children }: Props): ReactElement {
  const [open, setOpen] = useState(!folded);
  return (
    <section className="fold" aria-label={title}>
      <button className="quiet" aria-expanded={open} onClick={() => setOpen(!open)}>
        <ChevronRight />
        {title}
      </button>
      {open && <div>{children}</div>}
    </section>
  );
}
