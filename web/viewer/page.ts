// The page's elements, and what it tells the user.

export function element(id: string): HTMLElement {
  return document.getElementById(id)!;
}

export function input(id: string): HTMLInputElement {
  return element(id) as HTMLInputElement;
}

export function setText(id: string, text: string): void {
  element(id).textContent = text;
}

/** An empty message hides the last. */
export function showMessage(text: string): void {
  const box = element("message");
  box.hidden = text === "";
  box.querySelector("p")!.textContent = text;
  box.querySelector("button")!.onclick = () => showMessage("");
}

/** Takes a share from 0 to 1, or else says only whether there is something to wait for. */
export function showProgress(share: number | "unknown" | "done"): void {
  const bar = element("progress") as HTMLProgressElement;
  bar.style.visibility = share === "done" ? "hidden" : "visible";
  if (typeof share === "number") {
    bar.value = share;
  } else {
    bar.removeAttribute("value");
  }
}

export function onFiles(open: (files: File[]) => void): void {
  const picker = input("files");
  element("open").onclick = () => picker.click();
  picker.onchange = () => {
    open([...(picker.files ?? [])]);
    picker.value = "";
  };
  document.body.ondragover = (event) => {
    event.preventDefault();
    document.body.classList.add("dropping");
  };
  document.body.ondragleave = () => document.body.classList.remove("dropping");
  document.body.ondrop = (event) => {
    event.preventDefault();
    document.body.classList.remove("dropping");
    open([...(event.dataTransfer?.files ?? [])]);
  };
}
