const [video, voice, notice, scroller, timeline, axis, plot, zoomOut, zoomIn, zoomAll] =
  ["video", "audio", "#status", "#scroller", "#timeline", "#axis", "#plot", "#out", "#in", "#all"]
    .map(selector => document.querySelector(selector));
const duration = Number(timeline.dataset.duration);
const TICKS_S = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600];
const TICK_PX = 64, PAPER_PX = 640, LEAST_SHOWN_S = 8;
const media = new Map();
let playing = null, ownSeek = false, videoGain = null, zoom = 1;

// The video and the voices follow this script, in pieces of base64. Each text is freed once it is a blob.
function unpackMedia() {
  for (const piece of document.querySelectorAll("[data-media]")) {
    const text = atob(piece.textContent), bytes = new Uint8Array(text.length), name = piece.dataset.media;
    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
    media.set(name, [...media.get(name) ?? [], new Blob([bytes])]);
    piece.textContent = "";
    piece.remove();
  }
  video.src = mediaUrl("video", "video/mp4");
  notice.textContent = "";
}

function mediaUrl(name, type) {
  return URL.createObjectURL(new Blob(media.get(name), {type}));
}

function clock(seconds) {
  const two = number => String(Math.floor(number)).padStart(2, "0"), minutes = Math.floor(seconds / 60);
  return (minutes < 60 ? minutes : Math.floor(minutes / 60) + ":" + two(minutes % 60)) + ":" + two(seconds % 60);
}

// Volume and mute stay the listener's, so the video's own sound is turned down behind them.
function setVideoGain(value) {
  if (!videoGain) {
    const context = new AudioContext();
    videoGain = context.createGain();
    context.createMediaElementSource(video).connect(videoGain).connect(context.destination);
  }
  videoGain.context.resume();
  videoGain.gain.value = value;
}

function followPlayer() {
  voice.volume = video.volume;
  voice.muted = video.muted;
  voice.playbackRate = video.playbackRate;
}

// The video runs along while a voice plays.
function startVoice(button) {
  stopVoice();
  seek(Number(button.dataset.start));
  if (!media.has(button.dataset.clip)) return;
  playing = button;
  ownSeek = true;
  button.classList.add("playing");
  notice.textContent = button.title + ", alone. Escape stops.";
  setVideoGain(0);
  URL.revokeObjectURL(voice.src);
  voice.src = mediaUrl(button.dataset.clip, "audio/mpeg");
  followPlayer();
  // Either is refused if the next click comes first.
  Promise.allSettled([voice.play(), video.play()]);
}

function stopVoice() {
  if (!playing) return;
  playing.classList.remove("playing");
  playing = null;
  notice.textContent = "";
  voice.pause();
  video.pause();
  setVideoGain(1);
}

function seek(time) {
  video.currentTime = Math.min(Math.max(time, 0), duration);
  moveCursors();
}

function seekTo(event, element) {
  const box = element.getBoundingClientRect();
  stopVoice();
  seek(duration * (event.clientX - box.left) / box.width);
}

let cursorWasInView = true;
function moveCursors() {
  const share = Math.min(video.currentTime / duration, 1);
  for (const cursor of document.querySelectorAll(".cursor")) cursor.style.left = 100 * share + "%";
  // The view follows the cursor out of it, but not once the reader has scrolled away.
  if (!cursorIsInView() && (cursorWasInView || video.seeking))
    scroller.scrollLeft = share * timeline.offsetWidth - scroller.clientWidth / 10;
  cursorWasInView = cursorIsInView();
}

function cursorIsInView() {
  const x = Math.min(video.currentTime / duration, 1) * timeline.offsetWidth - scroller.scrollLeft;
  return x >= -1 && x <= scroller.clientWidth + 1;
}

function followPlayback() {
  moveCursors();
  if (!video.paused) requestAnimationFrame(followPlayback);
}

// Only the ticks near the view are made, since hours at full zoom have thousands.
function drawAxis(width = timeline.offsetWidth, left = scroller.scrollLeft, shown = scroller.clientWidth) {
  const step = TICKS_S.find(step => step / duration * width >= TICK_PX) ?? 3600, ticks = [];
  const last = duration * Math.min(left + 2 * shown, width - TICK_PX * (duration < 3600 ? 0.6 : 0.85)) / width;
  for (let n = Math.max(Math.floor(duration * (left - shown) / width / step), 0); n * step <= last; n++) {
    const tick = document.createElement("span");
    tick.style.left = 100 * n * step / duration + "%";
    tick.textContent = clock(n * step);
    ticks.push(tick);
  }
  axis.replaceChildren(...ticks, axis.querySelector(".cursor"));
}

// What is `x` pixels into the view stays there: the cursor if it is in view, else the middle.
function setZoom(wanted, x) {
  const most = Math.max(duration / LEAST_SHOWN_S, 1), width = timeline.offsetWidth;
  x ??= cursorIsInView() ? video.currentTime / duration * width - scroller.scrollLeft : scroller.clientWidth / 2;
  const share = (scroller.scrollLeft + x) / width;
  zoom = Math.min(Math.max(wanted, 1), most);
  timeline.style.setProperty("--zoom", zoom);
  scroller.scrollLeft = share * timeline.offsetWidth - x;
  zoomOut.disabled = zoomAll.disabled = zoom === 1;
  zoomIn.disabled = zoom === most;
  drawAxis();
}

timeline.onclick = event => {
  const button = event.target.closest("button");
  if (!button) return seekTo(event, timeline);
  if (button.dataset.clip && button !== playing) return startVoice(button);
  stopVoice();
  if (button.dataset.first) seek(Number(button.dataset.first));
};
plot.onclick = event => seekTo(event, plot);
zoomIn.onclick = () => setZoom(zoom * 2);
zoomOut.onclick = () => setZoom(zoom / 2);
zoomAll.onclick = () => setZoom(1);
scroller.onscroll = () => {
  cursorWasInView = cursorIsInView();
  drawAxis();
};
// A pinch on a touchpad arrives as Ctrl and the wheel.
scroller.addEventListener("wheel", event => {
  if (!event.ctrlKey) return;
  event.preventDefault();
  setZoom(zoom * 2 ** (-event.deltaY / 200), event.clientX - scroller.getBoundingClientRect().left);
}, {passive: false});
addEventListener("keydown", event => { if (event.key === "Escape") stopVoice(); });
addEventListener("beforeprint", () => drawAxis(PAPER_PX, 0, PAPER_PX));
addEventListener("afterprint", () => drawAxis());
addEventListener("resize", () => drawAxis());
addEventListener("DOMContentLoaded", unpackMedia);

voice.onended = voice.onerror = stopVoice;
video.onpause = () => { if (video.paused) stopVoice(); };
video.onplay = followPlayback;
video.ontimeupdate = moveCursors;
video.onvolumechange = video.onratechange = followPlayer;
video.onerror = () => { notice.textContent = "This browser cannot play the video, which is H.264."; };
video.onseeking = () => {
  const atClipStart = playing && Math.abs(video.currentTime - playing.dataset.start) < 0.2;
  if (!(ownSeek && atClipStart)) stopVoice();
  moveCursors();
};
video.onseeked = () => { ownSeek = video.seeking && ownSeek; };
setZoom(1);
