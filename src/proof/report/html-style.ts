export const STYLE = `
:root {
  color-scheme: light dark;
  --page: light-dark(#f6f7f9, #0e1116);
  --card: light-dark(#fff, #161b22);
  --rule: light-dark(#dfe3e8, #2c333d);
  --ink: light-dark(#1b2129, #e3e8ee);
  --quiet: light-dark(#59636e, #98a3b0);
  --good: light-dark(#14702f, #56d077);
  --warn: light-dark(#8a5300, #f0b849);
  --bad: light-dark(#bf1d2b, #ff8580);
  --accent: light-dark(#1d5fd0, #74aaff);
}
* { box-sizing: border-box; min-width: 0 }
body { margin: 0; background: var(--page); color: var(--ink); overflow-wrap: anywhere;
  font: 15px/1.5 system-ui, -apple-system, 'Segoe UI', Inter, sans-serif }
main { max-width: 62rem; margin: auto; padding: clamp(1.25rem, 5vw, 3rem) clamp(.75rem, 3vw, 2rem) }
code, pre, .row { font: 12.5px/1.65 ui-monospace, 'SF Mono', Menlo, Consolas, 'DejaVu Sans Mono', monospace; tab-size: 4 }
small, footer, header p { color: var(--quiet); font-size: 13px; font-weight: 400 }
i { font-style: normal }
a { color: var(--accent) }
.good { --tone: var(--good) } .warn { --tone: var(--warn) } .bad { --tone: var(--bad) } .quiet { --tone: var(--quiet) }
.good, .warn, .bad, .quiet { color: var(--tone) }
.verdict, .pill, .mark, .mutant { background: color-mix(in srgb, var(--tone) 13%, var(--card)) }

header p { margin: 0; font-size: 15px }
.verdict { display: inline-block; margin-right: .5rem; padding: .2rem .8rem; border-radius: 1rem; font-weight: 650;
  border: 1px solid color-mix(in srgb, var(--tone) 40%, transparent) }
h1 { margin: .75rem 0 1.25rem; font-size: clamp(1.3rem, 4vw, 1.85rem); line-height: 1.25; letter-spacing: -.015em }
h2 { margin: 2rem 0 .6rem; font-size: 1.05rem }
h2 small { margin-left: .4rem }
.figures { display: flex; flex-wrap: wrap; gap: .6rem }
.figures div { flex: 1 1 9rem; padding: .7rem 1rem }
.figures b { display: block; font-size: 1.45rem; letter-spacing: -.02em }
.figures div, section > ul, blockquote, .file { background: var(--card); border: 1px solid var(--rule); border-radius: 10px }
footer { margin-top: 2.5rem }
article + article { margin-top: 3rem; padding-top: 3rem; border-top: 2px solid var(--rule) }

ul { margin: 0; padding: 0; list-style: none }
section > ul > li { position: relative; padding: .55rem 1rem }
section > ul > li + li { border-top: 1px solid var(--rule) }
section > ul > .marked { padding-left: 2.9rem }
li li { margin-top: .35rem; font-size: 14px }
.mark { position: absolute; left: .9rem; top: .62rem; width: 1.3rem; border-radius: 50%; text-align: center;
  font: 700 12px/1.3rem system-ui, sans-serif }
.entry { display: flow-root }
.entry > b, .steps { margin-right: .35rem }
.entry > small { float: right; margin: .15rem 0 0 1rem }
.steps { color: var(--quiet); white-space: nowrap }
.pill { padding: .1rem .5rem; border-radius: 1rem; font-size: 12px; font-weight: 600; white-space: nowrap }
pre { margin: .5rem 0 .25rem; padding: .6rem .8rem; background: var(--page); border-radius: 6px; white-space: pre-wrap }
blockquote { margin: 0; padding: .8rem 1rem; border-left: 3px solid var(--accent); white-space: pre-wrap }
.track { position: relative; height: 6px; margin: .35rem 0 .2rem; border-radius: 3px; background: var(--page) }
.track div { position: absolute; height: 100%; border-radius: 3px; background: var(--accent) }

.file { margin-bottom: .6rem; overflow: clip }
summary { display: flex; flex-wrap: wrap; align-items: center; gap: .2rem .6rem; padding: .55rem 1rem; cursor: pointer }
summary::before { content: '›'; color: var(--quiet) }
[open] > summary { border-bottom: 1px solid var(--rule) }
[open] > summary::before { rotate: 90deg }
summary code { font-weight: 600 }
summary small { margin-left: auto }
.row { display: grid; grid-template-columns: 3.2rem 1.5rem 1fr; border-left: 3px solid transparent }
.row > i { color: var(--quiet); text-align: right; user-select: none }
.row > i + i { text-align: center }
.row > code { padding-right: .5rem; white-space: pre-wrap }
.added { background: color-mix(in srgb, var(--good) 7%, var(--card)) }
.removed { background: color-mix(in srgb, var(--bad) 8%, var(--card)) }
.gap { background: var(--page); color: var(--quiet) }
.killed { border-color: var(--good) }
.dismissed { border-color: var(--quiet) }
.survived { border-color: var(--warn); background: color-mix(in srgb, var(--warn) 13%, var(--card)) }
.mutants { grid-column: 3; display: flex; flex-wrap: wrap; gap: .25rem; padding: .15rem .5rem .35rem 0 }
.mutant { padding: 0 .5rem; border: 1px solid color-mix(in srgb, var(--tone) 35%, transparent); border-radius: 6px;
  font: 12px/1.7 system-ui, Inter, sans-serif; scroll-margin: 30vh }
.mutant.good { background: var(--card) }
.mutant code { font-size: 11.5px }
.mutant:target { outline: 2px solid var(--accent) }

@media (width < 40rem) {
  .entry > small { float: none; display: block; margin: 0 }
  .row { grid-template-columns: 2.2rem 1.1rem 1fr }
}
`;
