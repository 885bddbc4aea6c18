// A file of its own, because the content security policy allows no inline script.
const placeholder = document.getElementById("boot");
try {
  const { default: start } = await import("/app.js");
  await start({ module_or_path: "/app_bg.wasm" });
  placeholder.remove();
} catch (error) {
  placeholder.className = "empty";
  placeholder.textContent = `The board did not load (${error.message}). Check that Tandem is running, then reload.`;
}
