// Sends photos to the server that gave this page, and speaks what it finds of the shopping list.

const token = new URLSearchParams(location.hash.slice(1)).get("token");

async function send(file) {
  byId("status").textContent = `Reading ${file.name}…`;
  const body = new FormData();
  body.append("file", file);
  body.append("items", byId("items").value);
  const response = await fetch("view", { method: "POST", body, headers: token ? { Authorization: `Bearer ${token}` } : {} });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.detail);
  showPage(addPage(file.name, () => answer.reading, () => answer.picture));
  byId("finds").replaceChildren(...answer.finds.map(({ item, places }) => {
    const line = `${item}: ${places[0]?.description ?? "not found"}`;
    if (places.length && byId("speak").checked) window.speechSynthesis?.speak(new SpeechSynthesisUtterance(line));
    return Object.assign(document.createElement("li"), { textContent: line });
  }));
  light(answer.finds.flatMap(({ places }) => places[0]?.quads ?? []));
}

async function sendAll(files) {
  const errors = [];
  for (const file of files) {
    await send(file).catch((error) => errors.push(`${file.name}: ${error.message}`));
    refreshTable();
  }
  if (errors.length) byId("notice").textContent = errors.join(" ");
}

for (const input of [byId("files"), byId("camera")]) {
  input.onchange = () => {
    sendAll([...input.files]);
    input.value = "";
  };
}
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  sendAll([...event.dataTransfer.files]);
});
