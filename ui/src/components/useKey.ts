import { useEffect, useEffectEvent } from "react";

/** A key that works wherever the focus is. "Mod-" stands for Ctrl or Cmd. */
export function useKey(key: string, onPress: () => void): void {
  const press = useEffectEvent(onPress);
  useEffect(() => {
    const onKeyDown = (event: KeyboardEvent): void => {
      if ((event.ctrlKey || event.metaKey ? "Mod-" : "") + event.key !== key) return;
      // A dialog or a pop-up has the keys to itself.
      if ((event.target as Element).closest("dialog, .popup")) return;
      event.preventDefault();
      press();
    };
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, [key]);
}
