/** Valid YAML in as many of its forms as a few documents can hold. */
export const ODD_YAML = [
  `# head

apiVersion: v1   # spaced
kind: "Config"
metadata:
    name: 'it''s'
    labels: {a: b, "c": [1, 2], d: {e: f}}

    # above
    empty:
    nulls: [~, null]
data:
  literal: |
    one

      two
  stripped: |- # why
    three
  kept: |+
    four

  folded: >
    five
    six

    seven
  indented: |2
       eight
    nine
  plain: ten
    eleven

    twelve
  quoted: "thirteen\\n
    fourteen"
  below: # key comment
    fifteen
    # deeper
# foot
`,
  `---
list:
- a
-   b: c
    d:
    - - e
      - f
    -
      g: h
- # item
  i: j
-
- |
  text
tall: [
  k, # first
  # second
  l,
]
octal: 0644
words: [yes, NO, "on", 1e3, 0x1F, 9007199254740993, 12:30]
url: http://example.com/a#b
...
---
# only a comment
--- # marker
z: {}
---
`,
  `base: &base
  a: 1
  b: &two [2, 3]
copy: *base
merged:
  <<: *base
  c: *two
both: {<<: [*base, {d: 4}], a: 5}
word: &word hello
list:
  - *word
  - &item
    e: !!str 6
  - !Custom f
  - *item
? explicit
: key
`,
  `{
\t"apiVersion": "v1",
\t"items": [
\t\t{"a": 1, "b": null},
\t\t[]
\t],
\t"text": "é\\u00e9\\n"
}
`,
];
