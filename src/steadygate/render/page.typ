// Lays out a page from pdf.py. Its strings are shown as they are, never evaluated.
#let data = json(bytes(sys.inputs.page))
#let muted = rgb("#59636e")
#let rule = 0.5pt + rgb("#d8dee4")
#let tones = (
  pass: rgb("#1a7335"), warn: rgb("#8a5a00"), block: rgb("#c21f2f"), error: rgb("#c21f2f"),
  waived: rgb("#7545c7"), note: muted,
)
// A long word, such as a hash or a path, may break anywhere.
#let words(value) = value.replace(regex("\\S{24,}"), long => long.text.clusters().join("\u{200b}"))
#let small(value) = text(8pt, muted, words(value))

#let sheet(source) = {
  let long = source.header.enumerate().map(((place, _)) => source.rows.any(row => row.at(place).len() > 45))
  set text(if source.header.len() > 5 { 7pt } else { 8pt })
  table(
    columns: if source.header.len() > 6 {
      (2fr, auto) + (1.2fr,) * (source.header.len() - 2)
    } else { long.map(wide => if wide { 1fr } else { auto }) },
    stroke: (x, y) => (bottom: rule),
    inset: (left: 0pt, right: 8pt, y: 3.5pt),
    table.header(..source.header.map(cell => text(muted, weight: "bold", words(cell)))),
    ..source.rows.flatten().map(words),
  )
}

#let plot(source) = block(breakable: false, stroke: rule, radius: 3pt, inset: 7pt, width: 100%, {
  strong(words(source.title))
  linebreak()
  small(source.sentence)
  image(bytes(source.svg), format: "svg", width: 100%, alt: source.title)
})

#set document(title: data.title)
#set text(9pt, font: ("Helvetica", "Arial", "Liberation Sans", "DejaVu Sans", "Libertinus Serif"))
#set page("a4", margin: 16mm, footer: context small(data.title) + h(1fr) + counter(page).display())

#text(20pt, tones.at(data.verdict), weight: "bold", data.title)

#text(muted, words(data.at("context")))

#for found in data.findings {
  let tone = tones.at(lower(found.label))
  block(fill: rgb("#f6f8fa"), stroke: (left: 3pt + tone), inset: 7pt, spacing: 5pt, width: 100%, {
    text(tone, weight: "bold", found.label + ": ")
    words(found.text)
    if found.advice != none { linebreak() + "→ " + words(found.advice) }
    if found.rule != "" { linebreak() + small(found.rule) }
  })
}

#if data.waiver != () { text(7pt, raw(data.waiver.join("\n"), block: true)) }

#for section in data.sections {
  heading(section.title)
  if section.table != none { sheet(section.table) }
  if section.legend != "" { block(small(section.legend)) }
  list(..section.lines.map(words))
  grid(columns: (1fr, 1fr), gutter: 8pt, ..section.figures.map(plot))
  for (title, detail) in section.details {
    heading(level: 3, title)
    sheet(detail)
  }
}
