import {
  Activity,
  AppWindow,
  ChartColumn,
  Fence,
  FlaskConical,
  Server,
  Settings,
  ShieldCheck,
  SquareTerminal,
} from "lucide-react";

export const VIEWS = {
  Activity,
  Overview: ChartColumn,
  Servers: Server,
  "Guard rails": Fence,
  Inspector: FlaskConical,
  Clients: AppWindow,
  "mini-cc": SquareTerminal,
  Audit: ShieldCheck,
  Settings,
};
export type View = keyof typeof VIEWS;
