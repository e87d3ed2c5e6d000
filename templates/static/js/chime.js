const CHOICE = "patchbay-chime";
const NOTES_HZ = [660, 880];
let audio = null;

/** Browsers silence a page whose sound was not started by a click or a key press. */
function unlock() {
  if (localStorage.getItem(CHOICE) !== "on") return false;
  audio ??= new AudioContext();
  audio.resume();
  return true;
}

for (const gesture of ["click", "keydown"]) addEventListener(gesture, unlock, true);

/** Two soft notes, for those who have turned them on in this browser. */
export function chime() {
  if (!unlock()) return;
  NOTES_HZ.forEach((frequency, place) => {
    const start = audio.currentTime + place * 0.14;
    const note = new OscillatorNode(audio, { frequency });
    const volume = new GainNode(audio);
    volume.gain.setValueAtTime(0.12, start);
    volume.gain.exponentialRampToValueAtTime(0.001, start + 0.5);
    note.connect(volume).connect(audio.destination);
    note.start(start);
    note.stop(start + 0.5);
  });
}

const toggle = document.getElementById("chime");
if (toggle) {
  toggle.checked = localStorage.getItem(CHOICE) === "on";
  toggle.addEventListener("change", () => {
    localStorage.setItem(CHOICE, toggle.checked ? "on" : "off");
    chime();
  });
}
