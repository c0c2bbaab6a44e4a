// The server's words, which came with the page.

export const phrases = JSON.parse(document.getElementById("phrases").textContent);
