function (output, ending, html) {
  // Jupyter may run this before the output is in the page. The picture is the last one above it with that ending.
  const watcher = new ResizeObserver(() => {
    const isPicture = (img) => img.src.includes(ending) && img.compareDocumentPosition(output) & Node.DOCUMENT_POSITION_FOLLOWING;
    for (let around = output; around; around = around.parentElement) {
      const picture = [...around.querySelectorAll("img")].findLast(isPicture);
      if (!picture) continue;
      picture.outerHTML = html;
      return watcher.disconnect();
    }
  });
  if (globalThis.DecompressionStream) watcher.observe(output);
}
