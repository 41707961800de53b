// Asks for one picture, shows it, and asks for the next, so that lag can never build up.

const ACCENT = "#ffc53d";
const $ = (id) => document.getElementById(id);
const canvas = $("picture");
const socket = new WebSocket(`ws://${location.host}/socket${location.search}`);
socket.binaryType = "arraybuffer";

let cameraWish = null; // set if the run takes its frames from a browser
let camera = null; // the <video> that plays this tab's camera, while it is the one in use
let switching = false;
let figuresShownAt = 0;

function send(message) {
  if (socket.readyState !== WebSocket.OPEN) return;
  socket.send(message instanceof Blob ? message : JSON.stringify(message));
}

function askForPicture() {
  send({ view: document.querySelector("#views :checked").value });
}

function setStatus(state, label, notice = "") {
  $("status").dataset.state = state;
  if ($("status").textContent !== label) $("status").textContent = label;
  $("notice-text").textContent = notice;
  $("notice").hidden = !notice;
  $("use-camera").hidden = !cameraWish || camera !== null || state === "ended";
}

function row(...texts) {
  const item = document.createElement("li");
  for (const text of texts) item.appendChild(document.createElement("span")).textContent = text;
  return item;
}

// The picture

async function show(buffer) {
  const received = performance.now();
  const length = new DataView(buffer).getUint32(0);
  const facts = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, length)));
  if (!facts.gap) {
    const picture = await createImageBitmap(new Blob([new Uint8Array(buffer, 4 + length)]));
    paint(picture, facts);
    picture.close();
    showFigures(facts.fps, facts.lag * 1000 + performance.now() - received);
    showFocus(facts.focus);
    showWeights(facts.weights);
  }
  showEvents(facts.events);
  if (!switching && document.activeElement !== $("recipe")) $("recipe").value = facts.recipe;
  if (socket.readyState !== WebSocket.OPEN) return;
  if (facts.gap) setStatus("waiting", "No signal", "The picture is lost. Waiting for it to return.");
  else setStatus("running", "Running");
  requestAnimationFrame(askForPicture); // a hidden tab gets no such call, and so costs nothing
}

function paint(picture, facts) {
  const scale = 960 / Math.max(...facts.size);
  const [width, height] = facts.size.map((side) => Math.max(1, Math.round(side * scale)));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const pen = canvas.getContext("2d");
  pen.drawImage(picture, 0, 0, width, height);
  if (facts.view === "overlay") return; // which comes with its marks

  Object.assign(pen, { strokeStyle: ACCENT, fillStyle: ACCENT, lineWidth: 2, lineJoin: "round" });
  pen.beginPath();
  for (const [x, y] of facts.path) pen.lineTo(x * scale, y * scale);
  pen.stroke();
  if (!facts.focus) return;
  pen.strokeRect(...facts.focus.box.map((value) => value * scale));
  pen.beginPath();
  pen.arc(facts.focus.x * scale, facts.focus.y * scale, 6, 0, 2 * Math.PI);
  pen.fill();
}

// The panel

function showFigures(fps, lag) {
  if (performance.now() - figuresShownAt < 300) return; // slowly enough to be read
  figuresShownAt = performance.now();
  $("fps").textContent = fps.toFixed(fps < 10 ? 1 : 0);
  $("lag").textContent = lag.toFixed(0);
}

function showFocus(focus) {
  $("focus-name").textContent = focus ? `Object ${focus.id}` : "None";
  $("focus-place").textContent = focus
    ? `at ${Math.round(focus.x)}, ${Math.round(focus.y)} · score ${focus.score.toFixed(2)}`
    : "Nothing stands out.";
}

function showWeights(weights) {
  const list = $("weights");
  const entries = Object.entries(weights);
  while (list.children.length > entries.length) list.lastChild.remove();
  while (list.children.length < entries.length) {
    list.appendChild(row("", "")).firstChild.after(document.createElement("i"));
  }
  entries.forEach(([name, weight], index) => {
    const [label, bar, number] = list.children[index].children;
    label.textContent = name;
    bar.style.setProperty("--share", weight);
    number.textContent = weight.toFixed(2);
  });
}

function showEvents(events) {
  const rows = events.map(({ time, event, id }) =>
    row(`${time.toFixed(1)} s`, event, id === undefined ? "" : `object ${id}`),
  );
  $("events").replaceChildren(...rows.reverse());
}

// This tab's camera

async function startCamera() {
  if (!navigator.mediaDevices) {
    setStatus("waiting", "No camera", "A browser shares its camera only with localhost. Use an SSH tunnel.");
    return;
  }
  setStatus("waiting", "Waiting", "Allow this page to use the camera.");
  try {
    const video = Object.assign(document.createElement("video"), { muted: true, playsInline: true });
    video.srcObject = await navigator.mediaDevices.getUserMedia({ video: cameraWish });
    await video.play();
    stopCamera();
    camera = video;
  } catch (error) {
    setStatus("waiting", "No camera", `The camera cannot be used: ${error.message}`);
    return;
  }
  camera.srcObject.getVideoTracks()[0].onended = stopCamera;
  send({ camera: true });
  sendFrame();
}

function stopCamera() {
  camera?.srcObject.getTracks().forEach((track) => track.stop());
  camera = null;
}

const sheet = new OffscreenCanvas(1, 1);
let frameSentAt = -Infinity;

async function sendFrame() {
  // A timer, because a hidden tab gets no frame callbacks and should go on sending.
  const wait = frameSentAt + 1000 / cameraWish.frameRate - performance.now();
  if (wait > 0) await new Promise((resume) => setTimeout(resume, wait));
  if (!camera) return;
  frameSentAt = performance.now();
  Object.assign(sheet, { width: camera.videoWidth, height: camera.videoHeight });
  sheet.getContext("2d").drawImage(camera, 0, 0);
  send(await sheet.convertToBlob({ type: "image/jpeg", quality: 0.85 }));
}

// Messages

const handlers = {
  hello({ source, recipes, recipe, camera: wish, taken }) {
    $("source").textContent = source;
    $("recipe").replaceChildren(...recipes.map((name) => new Option(name, name)));
    $("recipe").value = recipe;
    cameraWish = wish;
    setStatus("waiting", "Waiting", "Waiting for the first picture.");
    askForPicture();
    if (wish && !taken) startCamera();
  },
  recipe({ recipe, problem }) {
    switching = false;
    $("recipe").value = recipe;
    $("problem").textContent = problem ?? "";
  },
  received: sendFrame,
  replaced: stopCamera,
};

socket.onmessage = ({ data }) => {
  if (typeof data !== "string") return show(data);
  const message = JSON.parse(data);
  handlers[message.type](message);
};
socket.onclose = () => {
  stopCamera();
  setStatus("ended", "Ended", "The run has ended, or cannot be reached.");
};
$("recipe").onchange = () => {
  switching = true;
  send({ recipe: $("recipe").value });
};
$("use-camera").onclick = startCamera;
