// The files of a message or a call.
import { path, request } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { bytes } from "../lib/format.js";
import { button } from "../ui/controls.js";
import { icon } from "../ui/icon.js";

// No other type is ever given to a file: a page or an SVG would run as the console's.
const pictures = ["image/png", "image/jpeg", "image/gif", "image/webp"];

export const fileLabel = ({ name, size }) => [icon("file"), h("span", null, name || "file"), h("small", null, bytes(size))];

export const fileList = (files, chat) => files?.length && h("div", { class: "files" }, files.map((file) => storedFile(file, chat)));

function storedFile(file, { session, signal }) {
  const isPicture = pictures.includes(file.media_type);
  let address;
  async function load() {
    const response = await request("GET", path`v1/sessions/${session}/files/${file.sha256}`, { signal });
    const url = URL.createObjectURL(new Blob([await response.blob()], { type: isPicture ? file.media_type : "application/octet-stream" }));
    signal.addEventListener("abort", () => URL.revokeObjectURL(url));
    return url;
  }
  const save = async () => h("a", { href: (address ??= await load()), download: file.name || "file" }).click();
  const element = button(fileLabel(file), save, { class: "chip", title: `Download ${file.name || "the file"}` });
  if (isPicture) {
    load().then((url) => {
      const picture = h("img", { src: (address = url), alt: file.name || "A picture" });
      picture.addEventListener("load", () => element.replaceChildren(picture));
    }, () => {}); // it stays a button, which tries again
  }
  return element;
}

// attachment turns a chosen file into what the API takes.
export function attachment(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, media_type: file.type, data: reader.result.split(";base64,")[1] ?? "" });
    reader.onerror = () => reject(new Error(`${file.name} cannot be read.`));
    reader.readAsDataURL(file);
  });
}
