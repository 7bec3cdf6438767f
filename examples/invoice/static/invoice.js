const euros = (cents) => (cents / 100).toLocaleString("en-IE", { style: "currency", currency: "EUR" });
const count = (number) => number.toLocaleString("en-IE");

function addUp(table) {
  let net = 0;
  for (const row of table.tBodies[0].rows) {
    const quantity = Number(row.dataset.quantity);
    const price = Math.round(row.dataset.price * 100);
    for (const text of [count(quantity), euros(price), euros(quantity * price)]) {
      row.insertCell().textContent = text;
    }
    net += quantity * price;
  }
  const tax = Math.round(net * table.dataset.tax);
  const sums = { net, tax, total: net + tax };
  for (const place of document.querySelectorAll("[data-sum]")) {
    place.textContent = euros(sums[place.dataset.sum]);
  }
}

function drawChart(svg, months) {
  const add = (tag, attributes, text = "") => {
    const shape = svg.appendChild(document.createElementNS(svg.namespaceURI, tag));
    Object.entries(attributes).forEach(([name, value]) => shape.setAttribute(name, value));
    shape.textContent = text;
  };
  const { width, height } = svg.viewBox.baseVal;
  const floor = height - 22;
  const scale = (floor - 22) / Math.max(...months.map(([, day, night]) => day + night));
  months.forEach(([name, day, night], index) => {
    const middle = ((index + 0.5) * width) / months.length;
    const top = floor - (day + night) * scale;
    add("rect", { class: "day", x: middle - 32, width: 64, y: top, height: day * scale });
    add("rect", { class: "night", x: middle - 32, width: 64, y: top + day * scale, height: night * scale });
    add("text", { x: middle, y: top - 7 }, count(day + night));
    add("text", { x: middle, y: floor + 17 }, name);
  });
}

addUp(document.querySelector("table"));
drawChart(document.querySelector("#chart"), JSON.parse(document.querySelector("#usage").textContent));
