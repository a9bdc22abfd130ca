import { forBrowser } from "../lib/storage.js";
import { iconButton } from "./controls.js";

const system = () => (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");

export const applyTheme = () => (document.documentElement.style.colorScheme = forBrowser.get("theme"));

// Switching back to the system's theme follows the system again.
export const themeButton = () => iconButton("theme", "Switch between light and dark", () => {
  const other = (forBrowser.get("theme") || system()) === "dark" ? "light" : "dark";
  forBrowser.set("theme", other === system() ? "" : other);
  applyTheme();
});
