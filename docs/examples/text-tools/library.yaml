format: 1
name: text-tools
version: 1.0.0
stages:
  - type: initials
    label: Initials
    summary: Shortens a name to its initials.
    help: A record whose field holds no text is an error record.
    role: processor
    language: javascript
    script: initials.js
    settings:
      - name: field
        label: Field
        help: The top-level field that holds the name.
        required: true
      - name: separator
        label: Separator
        help: What follows each letter.
        default: "."
