// <ambler-chart> adds buttons that download its SVG chart. Reports inline this file, so it must have no imports.

const PNG_SCALE = 3;

/** @param {string} fileName @param {string} url */
function downloadFile(fileName, url) {
  Object.assign(document.createElement("a"), { download: fileName, href: url }).click();
}

/** @param {string} svgUrl */
async function convertToPng(svgUrl) {
  const image = Object.assign(new Image(), { src: svgUrl });
  await image.decode();
  const canvas = Object.assign(document.createElement("canvas"), {
    width: image.width * PNG_SCALE,
    height: image.height * PNG_SCALE,
  });
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.toDataURL();
}

export class Chart extends HTMLElement {
  connectedCallback() {
    const svg = /** @type {SVGElement} */ (this.querySelector("svg"));
    for (const format of ["svg", "png"]) {
      const ariaLabel = `Save as ${format.toUpperCase()}`;
      const button = Object.assign(document.createElement("button"), { textContent: format.toUpperCase(), ariaLabel });
      button.onclick = async () => {
        const url = `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(svg))}`;
        downloadFile(`${this.dataset.name}.${format}`, format === "svg" ? url : await convertToPng(url));
      };
      this.append(button);
    }
  }
}

customElements.define("ambler-chart", Chart);
