import { setToken } from "../lib/api.js";
import { h } from "../lib/dom.js";

// loginPage calls done when there is a token to try.
export function loginPage(app, why, done) {
  const token = h("input", { id: "token", type: "password", required: true, autocomplete: "off", "aria-describedby": "token-problem", "aria-invalid": Boolean(why) });
  function submit(event) {
    event.preventDefault();
    setToken(token.value);
    done();
  }
  document.title = "Log in · AgenC";
  app.replaceChildren(h("main", { class: "alone" }, h("form", { class: "login card", onsubmit: submit },
    h("img", { src: "console/icon.svg", alt: "" }),
    h("h1", null, "Log in"),
    h("p", null, "This agent asks for a token, such as \"agenc token\" prints. It is kept in this tab until you close it."),
    h("label", { for: "token" }, "Token"), token,
    h("p", { id: "token-problem", class: "problem", role: "alert" }, why),
    h("button", { class: "primary" }, "Log in"))));
  token.focus();
}
